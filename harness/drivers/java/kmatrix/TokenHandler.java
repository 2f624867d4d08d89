package kmatrix;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;

/** Hands the library the bearer token that is in the client's JAAS options. */
public final class TokenHandler implements AuthenticateCallbackHandler {
    private Map<String, ?> options;

    @Override
    public void configure(Map<String, ?> configs, String mechanism, List<AppConfigurationEntry> logins) {
        options = logins.get(0).getOptions();
    }

    @Override
    public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
        for (Callback callback : callbacks) {
            if (!(callback instanceof OAuthBearerTokenCallback)) {
                throw new UnsupportedCallbackException(callback);
            }
            ((OAuthBearerTokenCallback) callback).token(new Token());
        }
    }

    @Override
    public void close() {
        // Nothing is held open.
    }

    private final class Token implements OAuthBearerToken {
        @Override
        public String value() {
            return options.get("token").toString();
        }

        @Override
        public Set<String> scope() {
            return Collections.emptySet();
        }

        @Override
        public long lifetimeMs() {
            return Long.parseLong(options.get("token_expires_ms").toString());
        }

        @Override
        public String principalName() {
            return options.get("username").toString();
        }

        @Override
        public Long startTimeMs() {
            return null;
        }
    }
}
