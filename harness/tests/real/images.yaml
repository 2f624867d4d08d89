# What images.rs runs. Fetch it first, as no registry can be reached from beside the test engine.
brokers: [2.8.2]
clients: [{ library: java, version: 3.9.1 }]
scenarios: [commit]
