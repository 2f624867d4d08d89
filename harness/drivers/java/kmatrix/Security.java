package kmatrix;

import com.google.gson.JsonObject;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.AppConfigurationEntry.LoginModuleControlFlag;
import javax.security.auth.login.Configuration;
import org.apache.kafka.common.security.authenticator.LoginManager;

/** TLS and SASL, as properties and a JAAS login. */
final class Security {
    static final String OAUTH_MODULE = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule";

    private Security() {}

    /** Adds the request's security to the properties, and creates a client from them. */
    static <T> T connect(JsonObject request, Map<String, Object> properties, Function<Map<String, Object>, T> create) {
        JsonObject security = request.has("security") ? request.getAsJsonObject("security") : new JsonObject();
        boolean encrypted = security.has("tls");
        if (encrypted) {
            properties.put("security.protocol", "SSL");
            tls(security.getAsJsonObject("tls"), properties);
        }
        if (!security.has("sasl")) {
            return create.apply(properties);
        }
        properties.put("security.protocol", encrypted ? "SASL_SSL" : "SASL_PLAINTEXT");
        AppConfigurationEntry login = sasl(security.getAsJsonObject("sasl"), properties);
        if (Library.PRODUCER.names().contains("sasl.jaas.config")) {
            properties.put("sasl.jaas.config", jaas(login));
            return create.apply(properties);
        }
        // Before 0.10.2 the login is the whole JVM's, and the library would hand this client the last one's.
        synchronized (Security.class) {
            Configuration.setConfiguration(new Configuration() {
                @Override
                public AppConfigurationEntry[] getAppConfigurationEntry(String section) {
                    return new AppConfigurationEntry[] {login};
                }
            });
            LoginManager.closeAll();
            return create.apply(properties);
        }
    }

    private static void tls(JsonObject tls, Map<String, Object> properties) {
        for (String store : new String[] {"truststore", "keystore"}) {
            if (tls.has(store)) {
                properties.put("ssl." + store + ".type", "PKCS12");
                properties.put("ssl." + store + ".location", tls.get(store).getAsString());
                properties.put("ssl." + store + ".password", tls.get("store_password").getAsString());
            }
        }
    }

    private static AppConfigurationEntry sasl(JsonObject sasl, Map<String, Object> properties) {
        String mechanism = sasl.get("mechanism").getAsString();
        properties.put("sasl.mechanism", mechanism);
        Map<String, String> options = new HashMap<>();
        String module;
        switch (mechanism) {
            case "PLAIN":
                module = "org.apache.kafka.common.security.plain.PlainLoginModule";
                copy(sasl, options, "username", "password");
                break;
            case "SCRAM-SHA-256":
            case "SCRAM-SHA-512":
                Library.require("sasl-scram-256");
                module = "org.apache.kafka.common.security.scram.ScramLoginModule";
                copy(sasl, options, "username", "password");
                break;
            case "OAUTHBEARER":
                Library.require("sasl-oauthbearer");
                module = OAUTH_MODULE;
                copy(sasl, options, "username", "token", "token_expires_ms");
                properties.put("sasl.login.callback.handler.class", TokenHandler.class.getName());
                break;
            case "GSSAPI":
                module = "com.sun.security.auth.module.Krb5LoginModule";
                options.put("useKeyTab", "true");
                options.put("storeKey", "true");
                options.put("keyTab", sasl.get("keytab").getAsString());
                options.put("principal", sasl.get("username").getAsString());
                properties.put("sasl.kerberos.service.name", sasl.get("service").getAsString());
                break;
            default:
                throw new Unsupported("kafka-clients has no mechanism " + mechanism);
        }
        return new AppConfigurationEntry(module, LoginModuleControlFlag.REQUIRED, options);
    }

    private static void copy(JsonObject sasl, Map<String, String> options, String... keys) {
        for (String key : keys) {
            options.put(key, sasl.get(key).getAsString());
        }
    }

    private static String jaas(AppConfigurationEntry login) {
        StringBuilder text = new StringBuilder(login.getLoginModuleName()).append(" required");
        login.getOptions().forEach((key, value) -> {
            String escaped = value.toString().replace("\\", "\\\\").replace("\"", "\\\"");
            text.append(' ').append(key).append("=\"").append(escaped).append('"');
        });
        return text.append(';').toString();
    }
}
