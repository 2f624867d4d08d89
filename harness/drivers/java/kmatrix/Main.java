package kmatrix;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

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

        Map<String, Client> clients = new HashMap<>();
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
        String name = request.has("client") ? request.get("client").getAsString() : "";
        if ("producer".equals(op) || "consumer".equals(op)) {
            Client created = "producer".equals(op) ? new ProducerClient(name) : new ConsumerClient(name);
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
}
