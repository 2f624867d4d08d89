package kmatrix;

import com.google.gson.JsonObject;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** The lines that the driver writes. */
final class Output {
    private static final PrintStream STDOUT = new PrintStream(new FileOutputStream(FileDescriptor.out));

    private Output() {}

    static void write(JsonObject message) {
        byte[] line = (message + "\n").getBytes(StandardCharsets.UTF_8);
        STDOUT.write(line, 0, line.length);
    }

    static JsonObject event(String kind) {
        JsonObject event = new JsonObject();
        event.addProperty("event", kind);
        return event;
    }

    static JsonObject ok(JsonObject request, JsonObject body) {
        JsonObject reply = new JsonObject();
        reply.add("id", request.get("id"));
        reply.add("ok", body);
        return reply;
    }

    static JsonObject failed(JsonObject request, Throwable thrown) {
        JsonObject reply = new JsonObject();
        reply.add("id", request.get("id"));
        reply.add("error", error(thrown));
        return reply;
    }

    static JsonObject error(Throwable thrown) {
        JsonObject error = new JsonObject();
        error.addProperty("kind", kind(thrown));
        error.addProperty("class", thrown.getClass().getSimpleName());
        error.addProperty("message", describe(thrown));
        return error;
    }

    static String describe(Throwable thrown) {
        StringBuilder text = new StringBuilder(thrown.getMessage() == null ? thrown.toString() : thrown.getMessage());
        List<Throwable> chain = chain(thrown);
        for (Throwable cause : chain.subList(1, chain.size())) {
            text.append("; caused by ").append(cause);
        }
        return text.toString();
    }

    private static String kind(Throwable thrown) {
        if (thrown instanceof Unsupported) {
            return "unsupported";
        }
        // A class or a native codec that does not load on this runtime says nothing of Kafka.
        boolean unloadable = chain(thrown).stream()
                .anyMatch(cause -> cause instanceof LinkageError || cause.getClass().getName().endsWith("SnappyError"));
        StackTraceElement[] stack = thrown.getStackTrace();
        boolean ours = stack.length > 0 && stack[0].getClassName().startsWith("kmatrix.");
        return unloadable || ours ? "driver" : "client";
    }

    private static List<Throwable> chain(Throwable thrown) {
        List<Throwable> chain = new ArrayList<>();
        for (Throwable link = thrown; link != null && !chain.contains(link); link = link.getCause()) {
            chain.add(link);
        }
        return chain;
    }
}
