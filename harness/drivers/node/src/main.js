// The driver for kafkajs: see docs/driver-protocol.md.
'use strict'

const readline = require('readline')
const v8 = require('v8')
const vm = require('vm')
const { createAdmin } = require('./admin')
const { createConsumer } = require('./consumer')
const { features, lacking, version } = require('./library')
const { createProducer } = require('./producer')
const { Unsupported, describe, emit } = require('./protocol')

/** @type {Map<string, (request: any, report: import('./protocol').Report) => Promise<Record<string, any>>>} */
const ROLES = new Map(Object.entries({ producer: createProducer, consumer: createConsumer, admin: createAdmin }))

/** Carries out the requests for one client, in order. */
class Session {
  /** @param {string} name */
  constructor(name) {
    this.name = name
    this.queue = Promise.resolve()
    this.closed = false
    /** @type {Map<string, (request: any) => Promise<object | void>>} */
    this.verbs = new Map()
  }

  /** @param {any} request */
  enqueue(request) {
    this.queue = this.queue.then(async () => {
      try {
        emit({ id: request.id, ok: (await this.perform(request)) || {} })
      } catch (error) {
        emit({ id: request.id, error: describe(error) })
      }
      if (request.op === 'close') {
        this.closed = true
        this.verbs.clear()
      }
    })
  }

  /** @param {any} request */
  async perform(request) {
    const create = ROLES.get(request.op)
    if (create) {
      this.closed = false
      /** @type {import('./protocol').Report} */
      const report = (event, fields) => {
        if (!this.closed) emit({ event, client: this.name, ...fields })
      }
      const { ignored, ...verbs } = await create(request, report)
      this.verbs = new Map(Object.entries(verbs).filter(([verb]) => !lacking.includes(verb)))
      return { ignored }
    }
    const verb = this.verbs.get(request.op)
    if (verb) return verb(request)
    if (request.op !== 'close') throw new Unsupported(`kafkajs cannot do \`${request.op}\` on this client`)
  }
}

v8.setFlagsFromString('--expose-gc')
const collect = vm.runInNewContext('gc')

function collectGarbage() {
  // The memory of buffers is given back by the collection after the one that finds them unused.
  collect()
  collect()
  const { heapUsed, external } = process.memoryUsage()
  return { heap_bytes: heapUsed + external }
}

/** @type {Map<string, Session>} */
const sessions = new Map()

emit({ event: 'hello', protocol: 1, library: 'kafkajs', version, runtime: `Node.js ${process.versions.node}`, features })
readline
  .createInterface({ input: process.stdin })
  .on('line', line => {
    const request = JSON.parse(line)
    if (request.op === 'ping') return emit({ id: request.id, ok: {} })
    if (request.op === 'collect-garbage') return emit({ id: request.id, ok: collectGarbage() })
    const session = sessions.get(request.client) ?? new Session(request.client)
    sessions.set(request.client, session)
    session.enqueue(request)
  })
  .on('close', () => process.exit(0))
