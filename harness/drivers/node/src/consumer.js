'use strict'

const { createClient } = require('./library')
const { describe, digest } = require('./protocol')

/** @typedef {import('./protocol').Position} Position */

const RECORDS_IN_LINE = 5000

/**
 * @param {import('kafkajs').Batch} batch
 * @param {import('kafkajs').KafkaMessage} message
 */
function delivered({ topic, partition }, { offset, key, value, timestamp, headers = {} }) {
  return {
    topic,
    partition,
    offset: Number(offset),
    key: digest(key),
    value: digest(value),
    timestamp: timestamp === undefined ? undefined : Number(timestamp),
    headers: Object.entries(headers).flatMap(([name, values]) => [values].flat().map(one => [name, digest(one)])),
  }
}

/**
 * Old versions do not say whether they start again after a crash. This is their rule.
 *
 * @param {{ error: Error & { retriable?: boolean }, restart?: boolean }} crash
 */
function restarts({ error, restart }) {
  return restart ?? (error.name === 'KafkaJSNumberOfRetriesExceeded' || error.retriable === true)
}

/**
 * @param {import('./protocol').Subscription} request
 * @param {import('./protocol').Report} report
 */
async function createConsumer(request, report) {
  const { kafka, options, ignored } = createClient(request, report)
  const consumer = kafka.consumer({ ...options.consumer, groupId: request.group })
  let stalled = Promise.resolve()
  let endStall = () => {}

  /** @type {(error: unknown, fatal: boolean) => void} */
  const reportError = (error, fatal) => report('error', { fatal, error: describe(error) })
  /** @param {Position[]} offsets */
  const commit = offsets => consumer.commitOffsets(offsets.map(at => ({ ...at, offset: String(at.offset) })))

  /** @type {import('kafkajs').EachBatchHandler} */
  async function eachBatch({ batch, isStale }) {
    await stalled
    if (isStale()) return
    const records = batch.messages.map(message => delivered(batch, message))
    for (let start = 0; start < records.length; start += RECORDS_IN_LINE) {
      report('records', { records: records.slice(start, start + RECORDS_IN_LINE) })
    }
    if (request.commit_each_poll) {
      const next = { topic: batch.topic, partition: batch.partition, offset: Number(batch.lastOffset()) + 1 }
      await commit([next]).catch(error => reportError(error, false))
    }
  }

  const { GROUP_JOIN, REBALANCING, CRASH } = consumer.events
  if (REBALANCING) {
    consumer.on(GROUP_JOIN, ({ payload }) => {
      const topics = Object.entries(payload.memberAssignment)
      report('assignment', { partitions: topics.flatMap(([topic, ids]) => ids.map(partition => ({ topic, partition }))) })
    })
    consumer.on(REBALANCING, () => report('assignment', { partitions: [] }))
    consumer.on(CRASH, () => report('assignment', { partitions: [] }))
  }
  consumer.on(CRASH, ({ payload }) => reportError(payload.error, !restarts(payload)))

  try {
    await consumer.connect()
    for (const topic of request.topics) await consumer.subscribe({ ...options.subscribe, topic })
  } catch (error) {
    await consumer.disconnect().catch(() => {})
    throw error
  }
  // This waits for the join, which the reply must not.
  consumer.run({ ...options.run, eachBatch }).catch(error => reportError(error, true))

  return {
    ignored,

    /** @param {{ offsets: Position[] }} request */
    async commit({ offsets }) {
      await commit(offsets)
    },

    /** @param {Position} request */
    async seek({ topic, partition, offset }) {
      consumer.seek({ topic, partition, offset: String(offset) })
    },

    /** @param {{ ms: number, pause: boolean }} request */
    async stall({ ms, pause }) {
      if (pause) {
        const topics = request.topics.map(topic => ({ topic }))
        consumer.pause(topics)
        endStall = () => consumer.paused().length > 0 && consumer.resume(topics)
      } else {
        stalled = new Promise(resolve => (endStall = resolve))
      }
      setTimeout(endStall, ms)
    },

    async close() {
      endStall()
      await consumer.disconnect()
    },
  }
}

module.exports = { createConsumer }
