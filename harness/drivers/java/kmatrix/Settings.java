package kmatrix;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A client's properties. The library ignores those that it does not know, so they are checked here. */
final class Settings {
    /** How the releases without these properties behave. */
    private static final List<String> IMPLIED =
            Arrays.asList("enable.idempotence=false", "isolation.level=read_uncommitted", "group.protocol=classic");

    private Settings() {}

    static Map<String, Object> producer(String name, JsonObject request) {
        Map<String, Object> properties = known(name, request, Library.PRODUCER, Library.CONSUMER);
        properties.put("key.serializer", ByteArraySerializer.class.getName());
        properties.put("value.serializer", ByteArraySerializer.class.getName());
        if ("zstd".equals(properties.get("compression.type"))) {
            Library.require("zstd");
        }
        return validated(properties, Library.PRODUCER);
    }

    static Map<String, Object> consumer(String name, JsonObject request) {
        Map<String, Object> properties = known(name, request, Library.CONSUMER, Library.PRODUCER);
        properties.put("key.deserializer", ByteArrayDeserializer.class.getName());
        properties.put("value.deserializer", ByteArrayDeserializer.class.getName());
        properties.put("group.id", request.get("group").getAsString());
        for (String assignor : properties.getOrDefault("partition.assignment.strategy", "").toString().split(",")) {
            if (!assignor.isEmpty() && !Library.hasClass(assignor.trim())) {
                throw new Unsupported("this version of kafka-clients has no " + assignor.trim());
            }
        }
        return validated(properties, Library.CONSUMER);
    }

    private static Map<String, Object> known(String name, JsonObject request, ConfigDef role, ConfigDef otherRole) {
        if (request.has("api")) {
            throw new Unsupported("kafka-clients has no api " + request.get("api"));
        }
        Map<String, Object> properties = new HashMap<>();
        JsonObject settings = request.has("settings") ? request.getAsJsonObject("settings") : new JsonObject();
        for (String key : settings.keySet()) {
            String value = text(settings.get(key));
            if (role.names().contains(key)) {
                properties.put(key, value);
            } else if (!otherRole.names().contains(key) && !IMPLIED.contains(key + "=" + value)) {
                throw new Unsupported("this version of kafka-clients has no setting " + key);
            }
        }
        properties.put("bootstrap.servers", request.get("bootstrap").getAsString());
        properties.put("client.id", name);
        return properties;
    }

    /** Checks each value by itself. Values that clash are for the client to refuse. */
    private static Map<String, Object> validated(Map<String, Object> properties, ConfigDef role) {
        try {
            role.parse(properties);
        } catch (ConfigException unknownValue) {
            throw new Unsupported(unknownValue.getMessage());
        }
        return properties;
    }

    private static String text(JsonElement value) {
        if (!value.isJsonArray()) {
            return value.isJsonNull() ? null : value.getAsString();
        }
        StringJoiner list = new StringJoiner(",");
        value.getAsJsonArray().forEach(item -> list.add(item.getAsString()));
        return list.toString();
    }
}
