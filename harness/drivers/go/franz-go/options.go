package main

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"time"

	krbclient "github.com/jcmturner/gokrb5/v8/client"
	krbconfig "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"kmatrix/driver"
)

const defaultMetadataMinAge = 5 * time.Second

// options turns each setting into a call of the function of that name, unless it returns one of the other role's types.
func options(request *driver.Request, events *driver.Events, otherRole ...string) ([]kgo.Opt, error) {
	settings := request.Settings
	all, err := secure(request.Security)
	if err != nil {
		return nil, err
	}
	all = append(all, kgo.SeedBrokers(request.Brokers()...), kgo.ClientID(request.Client), kgo.WithLogger(logger{events}))

	// The client refuses a maximum below its minimum.
	if age, err := time.ParseDuration(settings.Text("MetadataMaxAge")); err == nil && age < defaultMetadataMinAge {
		settings.Default("MetadataMinAge", string(settings["MetadataMaxAge"]))
	}
	if settings.Has("RetryBackoffFn") {
		var backoff time.Duration
		if err := settings.Take("RetryBackoffFn", &backoff); err != nil {
			return nil, err
		}
		all = append(all, kgo.RetryBackoffFn(func(int) time.Duration { return backoff }))
	}
	for name := range settings {
		function := reflect.ValueOf(driver.Exports[name])
		if !isOption(function) {
			return nil, driver.Unsupported("this version of franz-go has no option %s that takes one value or none", name)
		}
		if slices.Contains(otherRole, function.Type().Out(0).Name()) {
			request.SkipOtherRoles(name)
			continue
		}
		option, err := call(function, name, settings)
		if err != nil {
			return nil, err
		}
		if option != nil {
			all = append(all, option)
		}
	}
	return all, nil
}

func isOption(function reflect.Value) bool {
	return function.Kind() == reflect.Func && function.Type().NumIn() <= 1 && function.Type().NumOut() == 1 &&
		function.Type().Out(0).Implements(reflect.TypeOf(new(kgo.Opt)).Elem())
}

// An option without an argument is set to true or false, and nil is returned for false.
func call(function reflect.Value, name string, settings driver.Settings) (kgo.Opt, error) {
	if function.Type().NumIn() == 0 {
		var wanted bool
		if err := settings.Assign(name, reflect.ValueOf(&wanted).Elem()); err != nil || !wanted {
			return nil, err
		}
		return function.Call(nil)[0].Interface().(kgo.Opt), nil
	}
	argument := reflect.New(function.Type().In(0)).Elem()
	if err := settings.Assign(name, argument); err != nil {
		return nil, err
	}
	invoke := function.Call
	if function.Type().IsVariadic() {
		invoke = function.CallSlice
	}
	return invoke([]reflect.Value{argument})[0].Interface().(kgo.Opt), nil
}

func secure(security driver.Security) (options []kgo.Opt, err error) {
	config, err := security.TLS.Config()
	if config != nil {
		options = append(options, kgo.DialTLSConfig(config))
	}
	if err != nil || security.SASL == nil {
		return options, err
	}
	mechanism, err := mechanismFor(security.SASL)
	return append(options, kgo.SASL(mechanism)), err
}

func mechanismFor(login *driver.SASL) (sasl.Mechanism, error) {
	switch login.Mechanism {
	case "PLAIN":
		return plain.Auth{User: login.Username, Pass: login.Password}.AsMechanism(), nil
	case "SCRAM-SHA-256":
		return scram.Auth{User: login.Username, Pass: login.Password}.AsSha256Mechanism(), nil
	case "SCRAM-SHA-512":
		return scram.Auth{User: login.Username, Pass: login.Password}.AsSha512Mechanism(), nil
	case "OAUTHBEARER":
		return oauth.Auth{Token: login.Token}.AsMechanism(), nil
	case "GSSAPI":
		config, err := krbconfig.Load(os.Getenv("KRB5_CONFIG"))
		if err != nil {
			return nil, driver.Fault(err)
		}
		keys, err := keytab.Load(login.Keytab)
		if err != nil {
			return nil, driver.Fault(err)
		}
		name, realm := login.Principal()
		client := krbclient.NewWithKeytab(name, realm, keys, config)
		return kerberos.Auth{Client: client, Service: login.Service, PersistAfterAuth: true}.AsMechanism(), nil
	default:
		return nil, driver.Unsupported("franz-go has no %s", login.Mechanism)
	}
}

type logger struct{ events *driver.Events }

func (logger) Level() kgo.LogLevel { return kgo.LogLevelWarn }

func (l logger) Log(level kgo.LogLevel, message string, pairs ...any) {
	for i := 0; i+1 < len(pairs); i += 2 {
		message += fmt.Sprintf("; %v: %v", pairs[i], pairs[i+1])
	}
	if level == kgo.LogLevelError {
		l.events.Log("error", message)
	} else {
		l.events.Log("warn", message)
	}
}
