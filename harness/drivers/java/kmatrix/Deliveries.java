package kmatrix;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.RecordMetadata;

/** What the delivery callbacks have said of the records that were enqueued since the last flush. */
final class Deliveries {
    private static final long GRACE_MS = 100;

    private final List<Delivery> expected = new ArrayList<>();

    /** The callback for the next record. */
    Callback expect() {
        Delivery delivery = new Delivery();
        expected.add(delivery);
        return delivery;
    }

    /** Gives the results so far and forgets the records. It does not wait for one that has no outcome. */
    JsonArray take() throws InterruptedException {
        if (!expected.isEmpty()) {
            Thread.sleep(GRACE_MS);
        }
        JsonArray results = new JsonArray();
        expected.forEach(delivery -> results.add(delivery.result()));
        expected.clear();
        return results;
    }

    static JsonObject result(RecordMetadata written, Throwable failure) {
        JsonObject result = new JsonObject();
        if (failure != null) {
            result.add("error", Output.error(failure));
        } else if (written != null) {
            result.addProperty("partition", written.partition());
            if (written.offset() >= 0) {
                result.addProperty("offset", written.offset());
            }
        }
        return result;
    }

    private static final class Delivery implements Callback {
        private RecordMetadata written;
        private Exception failure;
        private int reports;

        @Override
        public synchronized void onCompletion(RecordMetadata metadata, Exception exception) {
            if (reports == 0) {
                written = metadata;
                failure = exception;
            }
            reports++;
        }

        synchronized JsonObject result() {
            JsonObject result = Deliveries.result(written, failure);
            if (reports != 1) {
                result.addProperty("reports", reports);
            }
            return result;
        }
    }
}
