package kmatrix;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.LongFunction;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Converts the protocol's partitions and positions to and from the library's types. */
final class Places {
    private Places() {}

    static TopicPartition partition(JsonObject place) {
        return new TopicPartition(place.get("topic").getAsString(), place.get("partition").getAsInt());
    }

    static Set<TopicPartition> partitions(JsonArray places) {
        Set<TopicPartition> partitions = new LinkedHashSet<>();
        places.forEach(place -> partitions.add(partition(place.getAsJsonObject())));
        return partitions;
    }

    static <T> Map<TopicPartition, T> positions(JsonArray positions, LongFunction<T> fromOffset) {
        Map<TopicPartition, T> converted = new LinkedHashMap<>();
        for (JsonElement element : positions) {
            JsonObject position = element.getAsJsonObject();
            converted.put(partition(position), fromOffset.apply(position.get("offset").getAsLong()));
        }
        return converted;
    }

    /** The request's `offsets`, as the library takes them for a commit. */
    static Map<TopicPartition, OffsetAndMetadata> toCommit(JsonObject request) {
        return positions(request.getAsJsonArray("offsets"), OffsetAndMetadata::new);
    }

    /** A committed offset as the protocol gives it. The library has null for none. */
    static long committed(OffsetAndMetadata commit) {
        return commit == null ? -1 : commit.offset();
    }

    static JsonObject describe(String topic, int partition) {
        JsonObject place = new JsonObject();
        place.addProperty("topic", topic);
        place.addProperty("partition", partition);
        return place;
    }

    static JsonArray describe(Collection<TopicPartition> partitions) {
        return describe(partitions, (partition, place) -> { });
    }

    /** Lists the partitions, each with the fields that `complete` adds. */
    static JsonArray describe(Collection<TopicPartition> partitions, BiConsumer<TopicPartition, JsonObject> complete) {
        JsonArray places = new JsonArray();
        for (TopicPartition partition : partitions) {
            JsonObject place = describe(partition.topic(), partition.partition());
            complete.accept(partition, place);
            places.add(place);
        }
        return places;
    }
}
