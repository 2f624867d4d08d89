package kmatrix;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.util.Collections;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.AdminClient;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.Resource;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/**
 * The admin verbs for ACLs. Before 2.0 an ACL names a Resource in place of a ResourcePattern. The release that the
 * driver is compiled against has dropped those calls, so they are made by reflection.
 */
final class AdminAcls {
    private static final boolean HAS_PATTERNS = Library.hasMethod(AclBinding.class, "pattern");

    private final AdminClient admin;

    AdminAcls(AdminClient admin) {
        this.admin = admin;
    }

    JsonObject handle(String op, JsonObject request) throws InterruptedException, ExecutionException {
        JsonObject body = new JsonObject();
        try {
            Object topic = resource(request.get("topic").getAsString());
            switch (op) {
                case "create-acl":
                    admin.createAcls(Collections.singleton(mayRead(topic, request))).all().get();
                    break;
                case "describe-acls":
                    body.add("acls", describe(topic));
                    break;
                case "delete-acl":
                    admin.deleteAcls(Collections.singleton(mayRead(topic, request).toFilter())).all().get();
                    break;
                default:
                    throw new Unsupported("an admin client has no `" + op + "`");
            }
        } catch (ReflectiveOperationException unexpected) {
            throw new IllegalStateException("cannot use the ACL classes of this kafka-clients", unexpected);
        }
        return body;
    }

    private JsonArray describe(Object topic)
            throws InterruptedException, ExecutionException, ReflectiveOperationException {
        AclBindingFilter filter = pair(AclBindingFilter.class, call(topic, "toFilter"), AccessControlEntryFilter.ANY);
        JsonArray acls = new JsonArray();
        for (AclBinding binding : admin.describeAcls(filter).values().get()) {
            JsonObject acl = new JsonObject();
            acl.addProperty("topic", (String) call(call(binding, HAS_PATTERNS ? "pattern" : "resource"), "name"));
            acl.addProperty("principal", binding.entry().principal());
            acl.addProperty("operation", binding.entry().operation().name());
            acl.addProperty("permission", binding.entry().permissionType().name());
            acls.add(acl);
        }
        return acls;
    }

    private static Object resource(String topic) {
        if (HAS_PATTERNS) {
            return new ResourcePattern(ResourceType.TOPIC, topic, PatternType.LITERAL);
        }
        return new Resource(ResourceType.TOPIC, topic);
    }

    private static AclBinding mayRead(Object topic, JsonObject request) throws ReflectiveOperationException {
        String principal = request.get("principal").getAsString();
        AccessControlEntry entry = new AccessControlEntry(principal, "*", AclOperation.READ, AclPermissionType.ALLOW);
        return pair(AclBinding.class, topic, entry);
    }

    private static <T> T pair(Class<T> type, Object resource, Object entry) throws ReflectiveOperationException {
        return type.getConstructor(resource.getClass(), entry.getClass()).newInstance(resource, entry);
    }

    private static Object call(Object target, String method) throws ReflectiveOperationException {
        return target.getClass().getMethod(method).invoke(target);
    }
}
