//! The admin calls about ACLs.

use std::ffi::{c_char, c_int};
use std::ptr::null;

use rdkafka::error::RDKafkaErrorCode;
use serde_json::json;

use super::super::protocol::{Failure, Outcome};
use super::call::{DEFAULT_OPTIONS, TOPIC, call, check_error};
use super::functions::*;
use super::{Owned, c_text, items, text};

// The protocol's numbers for a pattern type, an operation and a permission.
const LITERAL: c_int = 3;
const READ: c_int = 3;
const ALLOW: c_int = 3;
const ANY: c_int = 1;

type Constructor = unsafe fn(c_int, Text, c_int, Text, Text, c_int, c_int, *mut c_char, usize) -> Pointer;

/// The ACL that lets `principal` read the topic. With no principal, a filter for all the topic's ACLs.
unsafe fn binding(new: Constructor, topic: &str, principal: Option<&str>) -> Result<Owned, Failure> {
    let (topic, principal) = (c_text(topic)?, principal.map(c_text).transpose()?);
    let (who, host, operation, permission) = match &principal {
        Some(principal) => (principal.as_ptr(), c"*".as_ptr(), READ, ALLOW),
        None => (null(), null(), ANY, ANY),
    };
    let mut reason = [0; 256];
    unsafe {
        let acl =
            new(TOPIC, topic.as_ptr(), LITERAL, who, host, operation, permission, reason.as_mut_ptr(), reason.len());
        if acl.is_null() {
            return Err(Failure::client(RDKafkaErrorCode::InvalidArgument, text(reason.as_ptr()).unwrap_or_default()));
        }
        Ok(Owned(acl, rd_kafka_AclBinding_destroy))
    }
}

pub unsafe fn create(client: Pointer, topic: &str, principal: &str) -> Outcome {
    unsafe {
        let acl = binding(rd_kafka_AclBinding_new, topic, Some(principal))?;
        let result = call(client, |queue| rd_kafka_CreateAcls(client, &acl.0, 1, DEFAULT_OPTIONS, queue))?;
        for created in items(rd_kafka_CreateAcls_result_acls, result.0) {
            check_error(rd_kafka_acl_result_error(created))?;
        }
    }
    Ok(json!({}))
}

pub unsafe fn describe(client: Pointer, topic: &str) -> Outcome {
    unsafe {
        let filter = binding(rd_kafka_AclBindingFilter_new, topic, None)?;
        let result = call(client, |queue| rd_kafka_DescribeAcls(client, filter.0, DEFAULT_OPTIONS, queue))?;
        let acls = items(rd_kafka_DescribeAcls_result_acls, result.0).into_iter().map(|acl| {
            json!({
                "topic": text(rd_kafka_AclBinding_name(acl)),
                "principal": text(rd_kafka_AclBinding_principal(acl)),
                "operation": text(rd_kafka_AclOperation_name(rd_kafka_AclBinding_operation(acl))),
                "permission": text(rd_kafka_AclPermissionType_name(rd_kafka_AclBinding_permission_type(acl))),
            })
        });
        Ok(json!({ "acls": Vec::from_iter(acls) }))
    }
}

pub unsafe fn delete(client: Pointer, topic: &str, principal: &str) -> Outcome {
    unsafe {
        let filter = binding(rd_kafka_AclBindingFilter_new, topic, Some(principal))?;
        let result = call(client, |queue| rd_kafka_DeleteAcls(client, &filter.0, 1, DEFAULT_OPTIONS, queue))?;
        for response in items(rd_kafka_DeleteAcls_result_responses, result.0) {
            check_error(rd_kafka_DeleteAcls_result_response_error(response))?;
            for acl in items(rd_kafka_DeleteAcls_result_response_matching_acls, response) {
                check_error(rd_kafka_AclBinding_error(acl))?;
            }
        }
    }
    Ok(json!({}))
}
