package main

import (
	"fmt"

	"github.com/segmentio/kafka-go"

	"kmatrix/driver"
)

func (a admin) CreateACL(topic, principal string) error {
	response, err := a.client.CreateACLs(background, &kafka.CreateACLsRequest{ACLs: []kafka.ACLEntry{{
		ResourceType: kafka.ResourceTypeTopic, ResourceName: topic, ResourcePatternType: kafka.PatternTypeLiteral,
		Principal: principal, Host: "*", Operation: kafka.ACLOperationTypeRead, PermissionType: kafka.ACLPermissionTypeAllow,
	}}})
	if err != nil {
		return err
	}
	return driver.First(response.Errors...)
}

// aclFilter has the fields of the library's two filters, which old versions lack. An empty text fits anything.
type aclFilter struct {
	ResourceTypeFilter          kafka.ResourceType
	ResourceNameFilter          string
	ResourcePatternTypeFilter   kafka.PatternType
	PrincipalFilter, HostFilter string
	Operation                   kafka.ACLOperationType
	PermissionType              kafka.ACLPermissionType
}

func aclsOn(topic string) aclFilter {
	return aclFilter{
		ResourceTypeFilter: kafka.ResourceTypeTopic, ResourceNameFilter: topic, ResourcePatternTypeFilter: kafka.PatternTypeLiteral,
		Operation: kafka.ACLOperationTypeAny, PermissionType: kafka.ACLPermissionTypeAny,
	}
}

func (a admin) DescribeACLs(topic string) (acls []driver.ACL, _ error) {
	response, err := driver.Call(a.client, "DescribeACLs", background, map[string]aclFilter{"Filter": aclsOn(topic)})
	if err != nil {
		return nil, err
	}
	for _, resource := range driver.Items(response, "Resources") {
		for _, acl := range driver.Items(resource, "ACLs") {
			acls = append(acls, driver.ACL{
				Topic: driver.Get[string](resource, "ResourceName"), Principal: driver.Get[string](acl, "Principal"),
				Operation:  nameOf(driver.Get[kafka.ACLOperationType](acl, "Operation"), kafka.ACLOperationTypeRead, "read"),
				Permission: nameOf(driver.Get[kafka.ACLPermissionType](acl, "PermissionType"), kafka.ACLPermissionTypeAllow, "allow"),
			})
		}
	}
	return acls, driver.Get[error](response, "Error")
}

// nameOf names the one constant that the harness looks for, as some versions print these types as numbers.
func nameOf[T comparable](value, known T, name string) string {
	if value == known {
		return name
	}
	return fmt.Sprint(value)
}

func (a admin) DeleteACL(topic, principal string) error {
	filter := aclsOn(topic)
	filter.PrincipalFilter, filter.HostFilter = principal, "*"
	filter.Operation, filter.PermissionType = kafka.ACLOperationTypeRead, kafka.ACLPermissionTypeAllow
	response, err := driver.Call(a.client, "DeleteACLs", background, map[string][]aclFilter{"Filters": {filter}})
	if err != nil {
		return err
	}
	for _, result := range driver.Items(response, "Results") {
		err = driver.First(err, driver.Get[error](result, "Error"))
		for _, match := range driver.Items(result, "MatchingACLs") {
			err = driver.First(err, driver.Get[error](match, "Error"))
		}
	}
	return err
}
