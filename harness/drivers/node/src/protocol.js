// The messages of docs/driver-protocol.md.
'use strict'

const { createHash } = require('crypto')
const crc32 = require('crc-32')

/**
 * @typedef {{ text: string, size?: number, seed?: number } | null} Recipe
 * @typedef {{ partition?: number, key: Recipe, value: Recipe, headers?: [string, Recipe][], timestamp?: number }} Outgoing
 * @typedef {{ topic: string, partition: number, offset: number }} Position
 * @typedef {{ kind: string, class: string, message: string }} Failure
 * @typedef {{ partition?: number, offset?: number, error?: Failure }} Result
 * @typedef {{ ca: string, cert?: string, key?: string, key_password?: string }} Tls
 * @typedef {{ mechanism: string, username: string, password?: string, token?: string }} Sasl
 * @typedef {(event: string, fields: object) => void} Report
 *
 * @typedef {object} Connection
 * @property {'producer' | 'consumer'} op
 * @property {string} client
 * @property {string} bootstrap
 * @property {Record<string, unknown>} [settings]
 * @property {{ tls?: Tls, sasl?: Sasl }} [security]
 *
 * @typedef {Connection & { group: string, topics: string[], commit_each_poll?: boolean }} Subscription
 */

/** This version of kafkajs has no such verb, option or value. */
class Unsupported extends Error {}

/** @param {object} line */
function emit(line) {
  process.stdout.write(JSON.stringify(line) + '\n')
}

/**
 * @param {unknown} thrown
 * @returns {Failure}
 */
function describe(thrown) {
  /** @type {Error & { originalError?: unknown }} */
  const error = thrown instanceof Error ? thrown : { name: 'Error', message: String(thrown) }
  const cause = error.cause || error.originalError
  const because = cause ? describe(cause) : null
  const message = because && !error.message.includes(because.message) ? `${error.message}: ${because.message}` : error.message
  return { kind: kindOf(error), class: error.name, message }
}

/**
 * An error that was thrown in the driver's own files says nothing of the library.
 *
 * @param {Error} error
 */
function kindOf(error) {
  if (error instanceof Unsupported) return 'unsupported'
  const [frame = ''] = /^ +at .*/m.exec(error.stack ?? '') ?? []
  const [, file = ''] = frame.split(__dirname)
  return file && !file.includes('node_modules') ? 'driver' : 'client'
}

let noise = Buffer.alloc(0)

/**
 * @param {number} start
 * @param {number} length
 */
function noiseFrom(start, length) {
  const blocks = [noise]
  for (let block = noise.length / 32; block * 32 < start + length; block++) {
    blocks.push(createHash('sha256').update(String(block)).digest())
  }
  if (blocks.length > 1) noise = Buffer.concat(blocks)
  return noise.subarray(start, start + length)
}

/** @param {Recipe} recipe */
function bytes(recipe) {
  if (!recipe) return null
  const text = Buffer.from(recipe.text)
  if (recipe.size === undefined) return text
  if (recipe.seed === undefined) return Buffer.alloc(recipe.size, recipe.text)
  return Buffer.concat([text, noiseFrom(recipe.seed, recipe.size)], recipe.size)
}

/** @param {Buffer | string | null | undefined} data */
function digest(data) {
  if (data === null || data === undefined) return null
  const buffer = typeof data === 'string' ? Buffer.from(data) : data
  return [buffer.length, crc32.buf(buffer) >>> 0]
}

module.exports = { Unsupported, bytes, describe, digest, emit }
