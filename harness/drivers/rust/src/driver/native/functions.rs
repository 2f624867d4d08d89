//! Functions of rdkafka.h, looked up when they are called, so that one build loads releases that lack them.
#![allow(non_snake_case, clippy::too_many_arguments, reason = "the names and arguments are librdkafka's")]

use std::ffi::{CString, c_char, c_int, c_void};

use rdkafka::types::{RDKafkaMessage, RDKafkaRespErr as Code, RDKafkaTopicPartitionList as List};

pub type Pointer = *mut c_void;
pub type Text = *const c_char;
type Array = *const Pointer;
type Count = *mut usize;

fn find(name: &str) -> Option<Pointer> {
    let name = CString::new(name).ok()?;
    // SAFETY: the name is a C string.
    Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }).filter(|function| !function.is_null())
}

/// Whether the loaded librdkafka has this function.
pub fn has(name: &str) -> bool {
    find(name).is_some()
}

macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        pub(super) unsafe fn $name($($argument: $type),*) $(-> $result)? {
            type Function = unsafe extern "C" fn($($type),*) $(-> $result)?;
            static FUNCTION: std::sync::LazyLock<Function> = std::sync::LazyLock::new(|| {
                let found = find(stringify!($name)).expect(concat!("this librdkafka lacks ", stringify!($name)));
                // SAFETY: the signature is the one in rdkafka.h.
                unsafe { std::mem::transmute::<Pointer, Function>(found) }
            });
            // SAFETY: the caller keeps the rules of rdkafka.h.
            unsafe { FUNCTION($($argument),*) }
        }
    )*};
}

functions! {
    fn rd_kafka_poll(client: Pointer, timeout: c_int) -> c_int;
    fn rd_kafka_queue_new(client: Pointer) -> Pointer;
    fn rd_kafka_queue_get_consumer(client: Pointer) -> Pointer;
    fn rd_kafka_queue_poll(queue: Pointer, timeout: c_int) -> Pointer;
    fn rd_kafka_queue_destroy(queue: Pointer);
    fn rd_kafka_event_error(event: Pointer) -> Code;
    fn rd_kafka_event_error_string(event: Pointer) -> Text;
    fn rd_kafka_event_destroy(event: Pointer);
    fn rd_kafka_error_code(error: Pointer) -> Code;
    fn rd_kafka_error_string(error: Pointer) -> Text;
    fn rd_kafka_error_destroy(error: Pointer);

    fn rd_kafka_consume_batch_queue(queue: Pointer, timeout: c_int, messages: *mut Pointer, most: usize) -> isize;
    fn rd_kafka_message_timestamp(message: *const RDKafkaMessage, kind: *mut c_int) -> i64;
    fn rd_kafka_message_headers(message: *const RDKafkaMessage, headers: *mut Pointer) -> Code;
    fn rd_kafka_message_destroy(message: Pointer);
    fn rd_kafka_header_get_all(
        headers: Pointer, index: usize, name: *mut Text, value: *mut *const u8, size: Count
    ) -> Code;
    fn rd_kafka_topic_name(topic: Pointer) -> Text;

    fn rd_kafka_ConfigResource_new(kind: c_int, name: Text) -> Pointer;
    fn rd_kafka_ConfigResource_set_config(resource: Pointer, name: Text, value: Text) -> Code;
    fn rd_kafka_ConfigResource_add_incremental_config(
        resource: Pointer, name: Text, operation: c_int, value: Text
    ) -> Pointer;
    fn rd_kafka_ConfigResource_configs(resource: Pointer, count: Count) -> Array;
    fn rd_kafka_ConfigResource_error(resource: Pointer) -> Code;
    fn rd_kafka_ConfigResource_error_string(resource: Pointer) -> Text;
    fn rd_kafka_ConfigResource_destroy(resource: Pointer);
    fn rd_kafka_ConfigEntry_name(entry: Pointer) -> Text;
    fn rd_kafka_ConfigEntry_value(entry: Pointer) -> Text;
    fn rd_kafka_DescribeConfigs(client: Pointer, resources: Array, count: usize, options: Pointer, queue: Pointer);
    fn rd_kafka_DescribeConfigs_result_resources(result: Pointer, count: Count) -> Array;
    fn rd_kafka_AlterConfigs(client: Pointer, resources: Array, count: usize, options: Pointer, queue: Pointer);
    fn rd_kafka_AlterConfigs_result_resources(result: Pointer, count: Count) -> Array;

    // From 1.6
    fn rd_kafka_DeleteRecords_new(starts: *const List) -> Pointer;
    fn rd_kafka_DeleteRecords_destroy(deletion: Pointer);
    fn rd_kafka_DeleteRecords(client: Pointer, deletions: Array, count: usize, options: Pointer, queue: Pointer);
    fn rd_kafka_DeleteRecords_result_offsets(result: Pointer) -> *const List;

    // From 1.9
    fn rd_kafka_AclBinding_new(
        kind: c_int, name: Text, pattern: c_int, principal: Text, host: Text, operation: c_int, permission: c_int,
        reason: *mut c_char, size: usize
    ) -> Pointer;
    fn rd_kafka_AclBindingFilter_new(
        kind: c_int, name: Text, pattern: c_int, principal: Text, host: Text, operation: c_int, permission: c_int,
        reason: *mut c_char, size: usize
    ) -> Pointer;
    fn rd_kafka_AclBinding_name(acl: Pointer) -> Text;
    fn rd_kafka_AclBinding_principal(acl: Pointer) -> Text;
    fn rd_kafka_AclBinding_operation(acl: Pointer) -> c_int;
    fn rd_kafka_AclBinding_permission_type(acl: Pointer) -> c_int;
    fn rd_kafka_AclBinding_error(acl: Pointer) -> Pointer;
    fn rd_kafka_AclBinding_destroy(acl: Pointer);
    fn rd_kafka_AclOperation_name(operation: c_int) -> Text;
    fn rd_kafka_AclPermissionType_name(permission: c_int) -> Text;
    fn rd_kafka_CreateAcls(client: Pointer, acls: Array, count: usize, options: Pointer, queue: Pointer);
    fn rd_kafka_CreateAcls_result_acls(result: Pointer, count: Count) -> Array;
    fn rd_kafka_acl_result_error(result: Pointer) -> Pointer;
    fn rd_kafka_DescribeAcls(client: Pointer, filter: Pointer, options: Pointer, queue: Pointer);
    fn rd_kafka_DescribeAcls_result_acls(result: Pointer, count: Count) -> Array;
    fn rd_kafka_DeleteAcls(client: Pointer, filters: Array, count: usize, options: Pointer, queue: Pointer);
    fn rd_kafka_DeleteAcls_result_responses(result: Pointer, count: Count) -> Array;
    fn rd_kafka_DeleteAcls_result_response_error(response: Pointer) -> Pointer;
    fn rd_kafka_DeleteAcls_result_response_matching_acls(response: Pointer, count: Count) -> Array;

    // From 2.0
    fn rd_kafka_ListConsumerGroups(client: Pointer, options: Pointer, queue: Pointer);
    fn rd_kafka_ListConsumerGroups_result_valid(result: Pointer, count: Count) -> Array;
    fn rd_kafka_ListConsumerGroups_result_errors(result: Pointer, count: Count) -> Array;
    fn rd_kafka_ConsumerGroupListing_group_id(listing: Pointer) -> Text;
    fn rd_kafka_DescribeConsumerGroups(
        client: Pointer, groups: *const Text, count: usize, options: Pointer, queue: Pointer
    );
    fn rd_kafka_DescribeConsumerGroups_result_groups(result: Pointer, count: Count) -> Array;
    fn rd_kafka_ConsumerGroupDescription_error(group: Pointer) -> Pointer;
    fn rd_kafka_ConsumerGroupDescription_state(group: Pointer) -> c_int;
    fn rd_kafka_ConsumerGroupDescription_member_count(group: Pointer) -> usize;
    fn rd_kafka_ConsumerGroupDescription_member(group: Pointer, index: usize) -> Pointer;
    fn rd_kafka_consumer_group_state_name(state: c_int) -> Text;
    fn rd_kafka_MemberDescription_client_id(member: Pointer) -> Text;
    fn rd_kafka_MemberDescription_assignment(member: Pointer) -> Pointer;
    fn rd_kafka_MemberAssignment_partitions(assignment: Pointer) -> *const List;
    fn rd_kafka_ListConsumerGroupOffsets_new(group: Text, partitions: *const List) -> Pointer;
    fn rd_kafka_ListConsumerGroupOffsets_destroy(query: Pointer);
    fn rd_kafka_ListConsumerGroupOffsets(
        client: Pointer, queries: Array, count: usize, options: Pointer, queue: Pointer
    );
    fn rd_kafka_ListConsumerGroupOffsets_result_groups(result: Pointer, count: Count) -> Array;
    fn rd_kafka_AlterConsumerGroupOffsets_new(group: Text, offsets: *const List) -> Pointer;
    fn rd_kafka_AlterConsumerGroupOffsets_destroy(change: Pointer);
    fn rd_kafka_AlterConsumerGroupOffsets(
        client: Pointer, changes: Array, count: usize, options: Pointer, queue: Pointer
    );
    fn rd_kafka_AlterConsumerGroupOffsets_result_groups(result: Pointer, count: Count) -> Array;
    fn rd_kafka_group_result_error(group: Pointer) -> Pointer;
    fn rd_kafka_group_result_partitions(group: Pointer) -> *const List;

    // From 2.2
    fn rd_kafka_IncrementalAlterConfigs(
        client: Pointer, resources: Array, count: usize, options: Pointer, queue: Pointer
    );
    fn rd_kafka_IncrementalAlterConfigs_result_resources(result: Pointer, count: Count) -> Array;

    // From 2.3
    fn rd_kafka_ListOffsets(client: Pointer, partitions: *const List, options: Pointer, queue: Pointer);
    fn rd_kafka_ListOffsets_result_infos(result: Pointer, count: Count) -> Array;
    fn rd_kafka_ListOffsetsResultInfo_topic_partition(info: Pointer) -> Pointer;
}
