package kmatrix;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A client's properties. The library ignores those that it does not know, so their names are checked here. */
final class Settings {
    /** How the releases without these properties behave. */
    private static final List<String> IMPLIED =
            Arrays.asList("enable.idempotence=false", "isolation.level=read_uncommitted", "group.protocol=classic");

    private Settings() {}

    static Map<String, Object> producer(Client client, JsonObject request) {
        Map<String, Object> properties = known(client, request, Library.PRODUCER, Library.CONSUMER);
        properties.put("key.serializer", ByteArraySerializer.class.getName());
        properties.put("value.serializer", ByteArraySerializer.class.getName());
        return properties;
    }

    static Map<String, Object> consumer(Client client, JsonObject request) {
        Map<String, Object> properties = known(client, request, Library.CONSUMER, Library.PRODUCER);
        properties.put("key.deserializer", ByteArrayDeserializer.class.getName());
        properties.put("value.deserializer", ByteArrayDeserializer.class.getName());
        // A consumer that assigns itself partitions needs a group only to commit.
        if (!request.has("assign") || isSet(request, "commits_to_group")) {
            properties.put("group.id", request.get("group").getAsString());
        }
        return properties;
    }

    /** Those of a producer's settings that an admin client has too, except `retries`, which is meant for records. */
    static Map<String, Object> admin(Client client, JsonObject request) {
        Map<String, Object> properties = identity(client, request);
        settings(request).asMap().forEach((key, value) -> {
            if (AdminClientConfig.configNames().contains(key) && !"retries".equals(key)) {
                properties.putIfAbsent(key, text(value));
            }
        });
        return properties;
    }

    static boolean isSet(JsonObject request, String flag) {
        return request.has(flag) && request.get(flag).getAsBoolean();
    }

    private static Map<String, Object> known(Client client, JsonObject request, ConfigDef role, ConfigDef otherRole) {
        if (request.has("api")) {
            throw new Unsupported("kafka-clients has no api " + request.get("api"));
        }
        Map<String, Object> properties = new HashMap<>();
        JsonObject settings = settings(request);
        for (String key : settings.keySet()) {
            String value = text(settings.get(key));
            if (role.names().contains(key)) {
                properties.put(key, value);
            } else if (otherRole.names().contains(key)) {
                String op = request.get("op").getAsString();
                client.ignored.addProperty(key, "the " + op + " of kafka-clients has no setting " + key);
            } else if (!IMPLIED.contains(key + "=" + value)) {
                throw new Unsupported("this version of kafka-clients has no setting " + key);
            }
        }
        properties.putAll(identity(client, request));
        return properties;
    }

    private static JsonObject settings(JsonObject request) {
        return request.has("settings") ? request.getAsJsonObject("settings") : new JsonObject();
    }

    private static Map<String, Object> identity(Client client, JsonObject request) {
        Map<String, Object> properties = new HashMap<>();
        properties.put("bootstrap.servers", request.get("bootstrap").getAsString());
        properties.put("client.id", client.name);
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
