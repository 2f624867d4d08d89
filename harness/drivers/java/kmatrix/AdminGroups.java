package kmatrix;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.AdminClient;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** The admin verbs for consumer groups. */
final class AdminGroups {
    private final AdminClient admin;

    AdminGroups(AdminClient admin) {
        this.admin = admin;
    }

    JsonObject handle(String op, JsonObject request) throws InterruptedException, ExecutionException {
        String group = request.has("group") ? request.get("group").getAsString() : null;
        JsonObject body = new JsonObject();
        switch (op) {
            case "list-groups":
                JsonArray names = new JsonArray();
                admin.listConsumerGroups().all().get().forEach(listing -> names.add(listing.groupId()));
                body.add("names", names);
                break;
            case "describe-group":
                return describe(admin.describeConsumerGroups(Collections.singleton(group)).all().get().get(group));
            case "list-group-offsets":
                body.add("offsets", listOffsets(group, Places.partitions(request.getAsJsonArray("partitions"))));
                break;
            case "alter-group-offsets":
                admin.alterConsumerGroupOffsets(group, Places.toCommit(request)).all().get();
                break;
            default:
                throw new Unsupported("an admin client has no `" + op + "`");
        }
        return body;
    }

    /** Asks for all that the group has committed, as the option that names partitions differs between releases. */
    private JsonArray listOffsets(String group, Set<TopicPartition> partitions)
            throws InterruptedException, ExecutionException {
        Map<TopicPartition, OffsetAndMetadata> commits =
                admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get();
        return Places.describe(partitions,
                (partition, place) -> place.addProperty("committed", Places.committed(commits.get(partition))));
    }

    private static JsonObject describe(ConsumerGroupDescription group) {
        JsonArray members = new JsonArray();
        for (MemberDescription description : group.members()) {
            JsonObject member = new JsonObject();
            member.addProperty("client_id", description.clientId());
            member.add("partitions", Places.describe(description.assignment().topicPartitions()));
            members.add(member);
        }
        JsonObject body = new JsonObject();
        body.addProperty("state", String.valueOf(group.state()));
        body.add("members", members);
        return body;
    }
}
