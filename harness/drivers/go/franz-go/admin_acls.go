package main

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"kmatrix/driver"
)

func (a admin) CreateACL(topic, principal string) error {
	request := kmsg.NewPtrCreateACLsRequest()
	request.Creations = []kmsg.CreateACLsRequestCreation{{
		ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: topic, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: principal, Host: "*", Operation: kmsg.ACLOperationRead, PermissionType: kmsg.ACLPermissionTypeAllow,
	}}
	return ask(a, request, func(response *kmsg.CreateACLsResponse, check check) {
		for _, result := range response.Results {
			check(result.ErrorCode, result.ErrorMessage)
		}
	})
}

func (a admin) DescribeACLs(topic string) (acls []driver.ACL, err error) {
	request := &kmsg.DescribeACLsRequest{
		ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: &topic, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
	}
	err = ask(a, request, func(response *kmsg.DescribeACLsResponse, check check) {
		check(response.ErrorCode, response.ErrorMessage)
		for _, resource := range response.Resources {
			for _, acl := range resource.ACLs {
				acls = append(acls, driver.ACL{
					Topic: resource.ResourceName, Principal: acl.Principal,
					Operation: acl.Operation.String(), Permission: acl.PermissionType.String(),
				})
			}
		}
	})
	return acls, err
}

func (a admin) DeleteACL(topic, principal string) error {
	request := kmsg.NewPtrDeleteACLsRequest()
	request.Filters = []kmsg.DeleteACLsRequestFilter{{
		ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: &topic, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: &principal, Host: driver.Pointer("*"), Operation: kmsg.ACLOperationRead, PermissionType: kmsg.ACLPermissionTypeAllow,
	}}
	return ask(a, request, func(response *kmsg.DeleteACLsResponse, check check) {
		for _, result := range response.Results {
			check(result.ErrorCode, result.ErrorMessage)
			for _, match := range result.MatchingACLs {
				check(match.ErrorCode, match.ErrorMessage)
			}
		}
	})
}
