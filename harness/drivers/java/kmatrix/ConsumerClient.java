package kmatrix;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.header.Header;

final class ConsumerClient extends Client implements ConsumerRebalanceListener {
    private static final long POLL_MS = 100;
    private static final int RECORDS_A_LINE = 5000;
    private static final boolean POLLS_BY_DURATION = Library.hasMethod(KafkaConsumer.class, "poll", Duration.class);

    private final Set<TopicPartition> owned = new LinkedHashSet<>();
    private KafkaConsumer<byte[], byte[]> consumer;
    private boolean commitEachPoll;
    private boolean gaveUp;
    private boolean paused;
    /** A poll would take the wake-up that is meant for the next request. */
    private boolean woken;
    private long stalledUntil = System.nanoTime();
    private volatile boolean polling;

    ConsumerClient(String name) {
        super(name);
    }

    @Override
    void open(JsonObject request) {
        commitEachPoll = request.has("commit_each_poll") && request.get("commit_each_poll").getAsBoolean();
        List<String> topics = new ArrayList<>();
        request.getAsJsonArray("topics").forEach(topic -> topics.add(topic.getAsString()));
        consumer = Security.connect(request, Settings.consumer(this, request), KafkaConsumer::new);
        consumer.subscribe(topics, this);
    }

    @Override
    JsonObject handle(String op, JsonObject request) {
        switch (op) {
            case "commit":
                commit(request.getAsJsonArray("offsets"));
                break;
            case "commit-aside":
                commitAside(request.getAsJsonArray("offsets"));
                break;
            case "wakeup":
                CompletableFuture.runAsync(consumer::wakeup).join();
                woken = true;
                break;
            case "seek":
                consumer.seek(partition(request), request.get("offset").getAsLong());
                break;
            case "stall":
                stalledUntil = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(request.get("ms").getAsLong());
                pause(request.has("pause") && request.get("pause").getAsBoolean());
                break;
            default:
                throw new Unsupported("a consumer has no `" + op + "`");
        }
        return new JsonObject();
    }

    @Override
    void close() {
        consumer.close();
    }

    @Override
    void submit(JsonObject request) {
        // poll(long) ignores its timeout for as long as the member cannot join.
        if (!POLLS_BY_DURATION && "close".equals(request.get("op").getAsString()) && inbox.isEmpty() && polling) {
            consumer.wakeup();
        }
        super.submit(request);
    }

    @Override
    JsonObject nextRequest() throws InterruptedException {
        if (woken) {
            woken = false;
            return inbox.take();
        }
        while (!gaveUp) {
            long stall = stalledUntil - System.nanoTime();
            JsonObject request = inbox.poll(paused ? 0 : stall, TimeUnit.NANOSECONDS);
            if (request != null) {
                return request;
            }
            try {
                if (stall <= 0) {
                    pause(false);
                }
                deliver(poll());
            } catch (WakeupException closing) {
                break;
            } catch (RuntimeException | Error thrown) {
                gaveUp = true;
                report(thrown);
            }
        }
        return inbox.take();
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        owned.addAll(partitions);
        if (paused) {
            consumer.pause(partitions);
        }
        reportAssignment();
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        if (owned.removeAll(partitions)) {
            reportAssignment();
        }
    }

    @SuppressWarnings("deprecation") // Releases before 2.0 have only poll(long).
    private ConsumerRecords<byte[], byte[]> poll() {
        polling = true;
        try {
            return POLLS_BY_DURATION ? consumer.poll(Duration.ofMillis(POLL_MS)) : consumer.poll(POLL_MS);
        } finally {
            polling = false;
        }
    }

    private void deliver(ConsumerRecords<byte[], byte[]> records) {
        JsonArray line = new JsonArray();
        int left = records.count();
        for (ConsumerRecord<byte[], byte[]> record : records) {
            line.add(describe(record));
            left--;
            if (left == 0 || line.size() == RECORDS_A_LINE) {
                JsonObject event = Output.event("records");
                event.add("records", line);
                emit(event);
                line = new JsonArray();
            }
        }
        if (commitEachPoll && !records.isEmpty()) {
            try {
                consumer.commitSync();
            } catch (WakeupException closing) {
                // The wake-up was meant for the poll, and is raised only once.
                consumer.commitSync();
            } catch (RuntimeException thrown) {
                report(thrown);
            }
        }
    }

    private void commit(JsonArray positions) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        for (JsonElement element : positions) {
            JsonObject position = element.getAsJsonObject();
            offsets.put(partition(position), new OffsetAndMetadata(position.get("offset").getAsLong()));
        }
        consumer.commitSync(offsets);
    }

    private void commitAside(JsonArray positions) {
        CompletableFuture<Void> aside = CompletableFuture.runAsync(() -> {
            do {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MS / 2));
            } while (!polling);
            commit(positions);
        });
        while (!aside.isDone()) {
            deliver(poll());
        }
        try {
            aside.join();
        } catch (CompletionException wrapped) {
            throw wrapped.getCause() instanceof RuntimeException ? (RuntimeException) wrapped.getCause() : wrapped;
        }
    }

    private void pause(boolean wanted) {
        if (wanted) {
            consumer.pause(consumer.assignment());
        } else if (paused) {
            consumer.resume(consumer.assignment());
        }
        paused = wanted;
    }

    private void report(Throwable thrown) {
        report(thrown, gaveUp);
    }

    private void reportAssignment() {
        JsonArray partitions = new JsonArray();
        owned.forEach(partition -> partitions.add(place(partition.topic(), partition.partition())));
        JsonObject event = Output.event("assignment");
        event.add("partitions", partitions);
        emit(event);
    }

    private static JsonObject describe(ConsumerRecord<byte[], byte[]> record) {
        JsonObject described = place(record.topic(), record.partition());
        described.addProperty("offset", record.offset());
        described.add("key", Payload.digest(record.key()));
        described.add("value", Payload.digest(record.value()));
        described.addProperty("timestamp", record.timestamp());
        if (Library.has("headers")) {
            JsonArray headers = new JsonArray();
            for (Header header : record.headers()) {
                JsonArray pair = new JsonArray();
                pair.add(header.key());
                pair.add(Payload.digest(header.value()));
                headers.add(pair);
            }
            described.add("headers", headers);
        }
        return described;
    }

    private static JsonObject place(String topic, int partition) {
        JsonObject place = new JsonObject();
        place.addProperty("topic", topic);
        place.addProperty("partition", partition);
        return place;
    }

    private static TopicPartition partition(JsonObject place) {
        return new TopicPartition(place.get("topic").getAsString(), place.get("partition").getAsInt());
    }
}
