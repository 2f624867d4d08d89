package kmatrix;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.zip.CRC32;

/** Bytes from recipes, and digests from bytes. */
final class Payload {
    private static final int BLOCK = 32;

    private static byte[] noise = new byte[0];

    private Payload() {}

    static byte[] bytes(JsonElement element) {
        if (element == null || element.isJsonNull()) {
            return null;
        }
        JsonObject recipe = element.getAsJsonObject();
        byte[] text = recipe.get("text").getAsString().getBytes(StandardCharsets.UTF_8);
        if (!recipe.has("size")) {
            return text;
        }
        byte[] bytes = Arrays.copyOf(text, recipe.get("size").getAsInt());
        int rest = bytes.length - text.length;
        if (rest > 0 && recipe.has("seed")) {
            int seed = recipe.get("seed").getAsInt();
            System.arraycopy(noise(seed + rest), seed, bytes, text.length, rest);
        } else {
            for (int at = text.length; at < bytes.length; at++) {
                bytes[at] = bytes[at - text.length];
            }
        }
        return bytes;
    }

    static JsonElement digest(byte[] bytes) {
        if (bytes == null) {
            return JsonNull.INSTANCE;
        }
        CRC32 crc = new CRC32();
        crc.update(bytes, 0, bytes.length);
        JsonArray digest = new JsonArray();
        digest.add(bytes.length);
        digest.add(crc.getValue());
        return digest;
    }

    private static synchronized byte[] noise(int length) {
        if (noise.length < length) {
            int known = noise.length / BLOCK;
            // Grown by half at least, so that rising seeds do not copy it for each record.
            int blocks = Math.max(length / BLOCK + 1, known + known / 2);
            noise = Arrays.copyOf(noise, blocks * BLOCK);
            MessageDigest sha = sha256();
            for (int block = known; block < blocks; block++) {
                byte[] hash = sha.digest(Integer.toString(block).getBytes(StandardCharsets.US_ASCII));
                System.arraycopy(hash, 0, noise, block * BLOCK, BLOCK);
            }
        }
        return noise;
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
