import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

/** The half of the relay that runs beside the drivers. mod.rs describes the whole. */
public final class Relay {
    private static final int BACKLOG = 1024;
    private static final int TICKET_LENGTH = 36;
    private static final Map<Integer, ServerSocket> LISTENERS = new HashMap<>();
    private static final Map<Integer, Thread> ACCEPTORS = new HashMap<>();
    /** Clients whose tunnel has not come yet, by a ticket that only the host is told. */
    private static final Map<String, Socket> WAITING = new ConcurrentHashMap<>();

    private interface Work {
        void run() throws IOException, InterruptedException;
    }

    private Relay() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        ServerSocket tunnels = new ServerSocket(Integer.parseInt(args[0]), BACKLOG);
        background(() -> {
            while (true) {
                Socket tunnel = tunnels.accept();
                background(() -> carry(tunnel));
            }
        });
        System.out.println("ready");
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
        for (String order = orders.readLine(); order != null; order = orders.readLine()) {
            String[] words = order.split(" ");
            if (words[0].equals("listen")) {
                listen(Integer.parseInt(words[1]));
            } else if (words[0].equals("unlisten")) {
                unlisten(Integer.parseInt(words[1]));
            } else {
                reset(words[1]);
            }
        }
    }

    private static void listen(int port) throws IOException {
        if (!LISTENERS.containsKey(port)) {
            ServerSocket listener = new ServerSocket();
            listener.setReuseAddress(true);
            try {
                listener.bind(new InetSocketAddress("127.0.0.1", port), BACKLOG);
            } catch (IOException error) {
                listener.close();
                System.out.println("failed " + port);
                return;
            }
            LISTENERS.put(port, listener);
            ACCEPTORS.put(port, background(() -> {
                while (true) {
                    String ticket = UUID.randomUUID().toString();
                    WAITING.put(ticket, listener.accept());
                    System.out.println("accepted " + port + " " + ticket);
                }
            }));
        }
        System.out.println("listening " + port);
    }

    private static void unlisten(int port) throws IOException, InterruptedException {
        ServerSocket listener = LISTENERS.remove(port);
        if (listener != null) {
            listener.close();
            // The port is free only once no thread waits on it.
            ACCEPTORS.remove(port).join();
        }
    }

    private static void reset(String ticket) throws IOException {
        try (Socket client = WAITING.remove(ticket)) {
            if (client != null) {
                client.setSoLinger(true, 0);
            }
        }
    }

    private static void carry(Socket accepted) throws IOException, InterruptedException {
        try (Socket tunnel = accepted) {
            byte[] ticket = new byte[TICKET_LENGTH];
            new DataInputStream(tunnel.getInputStream()).readFully(ticket);
            try (Socket client = WAITING.remove(new String(ticket, StandardCharsets.US_ASCII))) {
                if (client != null) {
                    CountDownLatch ended = new CountDownLatch(2);
                    background(() -> copy(client, tunnel, ended));
                    background(() -> copy(tunnel, client, ended));
                    ended.await();
                }
            }
        }
    }

    /** However one direction ends, the other side gets all that came before, and then the end. */
    private static void copy(Socket from, Socket to, CountDownLatch ended) throws IOException {
        try {
            to.setTcpNoDelay(true);
            InputStream input = from.getInputStream();
            OutputStream output = to.getOutputStream();
            byte[] buffer = new byte[64 << 10];
            for (int count = input.read(buffer); count >= 0; count = input.read(buffer)) {
                output.write(buffer, 0, count);
            }
        } finally {
            try {
                to.shutdownOutput();
            } finally {
                ended.countDown();
            }
        }
    }

    private static Thread background(Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (IOException | InterruptedException closed) {
                // A closed socket is how each of these threads ends.
            }
        });
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
