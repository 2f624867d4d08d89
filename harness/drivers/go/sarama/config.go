package main

import (
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"

	"kmatrix/driver"
)

const strategies = "Consumer.Group.Rebalance.GroupStrategies"

// Old versions have variables in place of these constructors.
func nameStrategies() {
	if driver.Exports["NewBalanceStrategyRange"] != nil {
		return
	}
	driver.Exports["NewBalanceStrategyRange"] = sarama.BalanceStrategyRange
	driver.Exports["NewBalanceStrategyRoundRobin"] = sarama.BalanceStrategyRoundRobin
	// This one has state, which the clients of different cells must not share.
	driver.Exports["NewBalanceStrategySticky"] = func() sarama.BalanceStrategy {
		return reflect.New(reflect.TypeOf(sarama.BalanceStrategySticky).Elem()).Interface().(sarama.BalanceStrategy)
	}
}

// newConfig applies all settings but those under the prefixes of other roles.
func newConfig(request *driver.Request, events *driver.Events, otherRoles ...string) (*sarama.Config, error) {
	config, settings := sarama.NewConfig(), request.Settings
	config.ClientID = request.Client
	for name := range settings {
		if name == "Version" {
			continue
		}
		if slices.ContainsFunc(otherRoles, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			request.SkipOtherRoles(name)
			continue
		}
		field := driver.Field(name, config)
		if !field.IsValid() && name == strategies {
			// Old versions offer a single strategy.
			field = driver.Field("Consumer.Group.Rebalance.Strategy", config)
		}
		if !field.IsValid() {
			return nil, driver.Unsupported("this version of sarama has no %s", name)
		}
		if err := settings.Assign(name, field); err != nil {
			return nil, err
		}
	}
	if err := setVersion(config, settings); err != nil {
		return nil, err
	}
	events.Log("info", "Version in use: "+config.Version.String())
	return config, secure(config, request.Security)
}

// Unless the user names a Version, it is the default, or the least with which sarama accepts the other settings.
func setVersion(config *sarama.Config, settings driver.Settings) (err error) {
	if settings.Has("Version") {
		config.Version, err = sarama.ParseKafkaVersion(settings.Text("Version"))
		return err
	}
	need := func(version sarama.KafkaVersion, needed bool) {
		if needed && !config.Version.IsAtLeast(version) {
			config.Version = version
		}
	}
	need(sarama.V2_1_0_0, config.Producer.Compression == sarama.CompressionZSTD)
	need(sarama.V2_3_0_0, settings.Has("Consumer.Group.InstanceId"))
	need(sarama.V2_4_0_0, strings.Contains(settings.Text(strategies), "Cooperative"))
	return nil
}

func secure(config *sarama.Config, security driver.Security) (err error) {
	config.Net.TLS.Enable = security.TLS != nil
	if config.Net.TLS.Config, err = security.TLS.Config(); err != nil || security.SASL == nil {
		return err
	}
	login, sasl := security.SASL, &config.Net.SASL
	sasl.Enable, sasl.Mechanism = true, sarama.SASLMechanism(login.Mechanism)
	sasl.User, sasl.Password = login.Username, login.Password
	switch sasl.Mechanism {
	case sarama.SASLTypeSCRAMSHA256:
		sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA256} }
	case sarama.SASLTypeSCRAMSHA512:
		sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA512} }
	case sarama.SASLTypeOAuth:
		sasl.TokenProvider = fixedToken(login.Token)
	case sarama.SASLTypeGSSAPI:
		sasl.GSSAPI.AuthType, sasl.GSSAPI.KeyTabPath = sarama.KRB5_KEYTAB_AUTH, login.Keytab
		sasl.GSSAPI.KerberosConfigPath, sasl.GSSAPI.ServiceName = os.Getenv("KRB5_CONFIG"), login.Service
		sasl.GSSAPI.Username, sasl.GSSAPI.Realm = login.Principal()
	}
	return nil
}

// sarama leaves SCRAM itself to the application.
type scramClient struct {
	hash scram.HashGeneratorFcn
	*scram.ClientConversation
}

func (c *scramClient) Begin(user, password, authorizationID string) error {
	client, err := c.hash.NewClient(user, password, authorizationID)
	if err == nil {
		c.ClientConversation = client.NewConversation()
	}
	return err
}

type fixedToken string

func (t fixedToken) Token() (*sarama.AccessToken, error) {
	return &sarama.AccessToken{Token: string(t)}, nil
}
