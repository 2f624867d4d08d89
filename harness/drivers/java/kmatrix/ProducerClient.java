package kmatrix;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

final class ProducerClient extends Client {
    /** Once refusals have blocked for this long, the records that are left share the last one. */
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private KafkaProducer<byte[], byte[]> producer;
    private boolean transactional;

    ProducerClient(String name) {
        super(name);
    }

    @Override
    void open(JsonObject request) {
        producer = Security.connect(request, Settings.producer(this, request), KafkaProducer::new);
    }

    @Override
    JsonObject handle(String op, JsonObject request) throws InterruptedException {
        JsonObject body = new JsonObject();
        switch (op) {
            case "send":
                body.add("results", send(request.get("topic").getAsString(), request.getAsJsonArray("records")));
                break;
            case "begin":
                begin();
                break;
            case "end":
                end(request.get("commit").getAsBoolean());
                break;
            default:
                throw new Unsupported("a producer has no `" + op + "`");
        }
        return body;
    }

    @Override
    void close() {
        producer.close();
    }

    private void begin() {
        Library.require("transactions");
        if (!transactional) {
            producer.initTransactions();
            transactional = true;
        }
        producer.beginTransaction();
    }

    private void end(boolean commit) {
        Library.require("transactions");
        if (commit) {
            producer.commitTransaction();
        } else {
            producer.abortTransaction();
        }
    }

    private JsonArray send(String topic, JsonArray recipes) throws InterruptedException {
        List<Future<RecordMetadata>> outcomes = new ArrayList<>();
        Future<RecordMetadata> outcome = null;
        long blocked = 0;
        for (JsonElement recipe : recipes) {
            if (blocked < PATIENCE_NANOS) {
                ProducerRecord<byte[], byte[]> record = record(topic, recipe.getAsJsonObject());
                long began = System.nanoTime();
                outcome = handOver(record);
                if (outcome.isDone() && result(outcome).has("error")) {
                    blocked += System.nanoTime() - began;
                }
            }
            outcomes.add(outcome);
        }
        JsonArray results = new JsonArray();
        for (Future<RecordMetadata> pending : outcomes) {
            results.add(result(pending));
        }
        return results;
    }

    private Future<RecordMetadata> handOver(ProducerRecord<byte[], byte[]> record) {
        try {
            return producer.send(record);
        } catch (RuntimeException refusal) {
            CompletableFuture<RecordMetadata> refused = new CompletableFuture<>();
            refused.completeExceptionally(refusal);
            return refused;
        }
    }

    private static JsonObject result(Future<RecordMetadata> outcome) throws InterruptedException {
        JsonObject result = new JsonObject();
        try {
            RecordMetadata written = outcome.get();
            result.addProperty("partition", written.partition());
            if (written.offset() >= 0) {
                result.addProperty("offset", written.offset());
            }
        } catch (ExecutionException failure) {
            result.add("error", Output.error(failure.getCause()));
        }
        return result;
    }

    private static ProducerRecord<byte[], byte[]> record(String topic, JsonObject recipe) {
        Integer partition = recipe.has("partition") ? recipe.get("partition").getAsInt() : null;
        Long timestamp = recipe.has("timestamp") ? recipe.get("timestamp").getAsLong() : null;
        ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(
                topic, partition, timestamp, Payload.bytes(recipe.get("key")), Payload.bytes(recipe.get("value")));
        if (recipe.has("headers")) {
            for (JsonElement header : recipe.getAsJsonArray("headers")) {
                Library.require("headers");
                JsonArray pair = header.getAsJsonArray();
                record.headers().add(pair.get(0).getAsString(), Payload.bytes(pair.get(1)));
            }
        }
        return record;
    }
}
