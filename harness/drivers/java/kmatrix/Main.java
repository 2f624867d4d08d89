package kmatrix;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The driver for kafka-clients: reads requests and hands each to its client's thread. */
public final class Main {
    private Main() {}

    public static void main(String[] args) throws IOException {
        // Standard output belongs to the protocol alone.
        System.setOut(System.err);
        String kerberos = System.getenv("KRB5_CONFIG");
        if (kerberos != null) {
            System.setProperty("java.security.krb5.conf", kerberos);
        }
        Logs.capture();
        Output.write(Library.hello());

        Map<String, Client> clients = new ConcurrentHashMap<>();
        try (BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                dispatch(JsonParser.parseString(line).getAsJsonObject(), clients);
            }
        }
        System.exit(0);
    }

    private static void dispatch(JsonObject request, Map<String, Client> clients) {
        String op = request.get("op").getAsString();
        if ("ping".equals(op)) {
            Output.write(Output.ok(request, new JsonObject()));
            return;
        }
        if ("collect-garbage".equals(op)) {
            Output.write(Output.ok(request, collectGarbage()));
            return;
        }
        String name = request.has("client") ? request.get("client").getAsString() : "";
        if (Client.ROLES.contains(op)) {
            Client created = create(op, name, clients);
            clients.put(name, created);
            created.start(request);
            return;
        }
        Client client = "close".equals(op) ? clients.remove(name) : clients.get(name);
        if (client != null) {
            client.submit(request);
        } else if ("close".equals(op)) {
            Output.write(Output.ok(request, new JsonObject()));
        } else {
            Output.write(Output.failed(request, new Unsupported("no client `" + name + "` takes `" + op + "`")));
        }
    }

    private static JsonObject collectGarbage() {
        System.gc();
        // Each pool's figure is from the end of the collection, so it leaves out what running threads have taken since.
        long heap = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP && pool.getCollectionUsage() != null)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
        JsonObject body = new JsonObject();
        body.addProperty("heap_bytes", heap);
        return body;
    }

    private static Client create(String role, String name, Map<String, Client> clients) {
        switch (role) {
            case "producer":
                return new ProducerClient(name, clients::get);
            case "consumer":
                return new ConsumerClient(name);
            default:
                return new Administrator(name);
        }
    }
}
