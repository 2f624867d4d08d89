package driver

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Exports holds the library's functions by name, so that one source can use what only some versions have.
// The build fills it from the version that it links, and a driver adds the values that no function gives.
var Exports = map[string]any{}

// Settings maps the library's own option names to their values.
type Settings map[string]json.RawMessage

// Has tells whether the option is set.
func (s Settings) Has(name string) bool { return s[name] != nil }

// Default sets an option that is not set yet.
func (s Settings) Default(name, valueAsJSON string) {
	if !s.Has(name) {
		s[name] = json.RawMessage(valueAsJSON)
	}
}

// Text is an option's value without quotes, and empty if it is not set.
func (s Settings) Text(name string) string { return text(s[name]) }

// Take removes an option that the driver has to apply itself, and stores it through the pointer.
func (s Settings) Take(name string, pointer any) error {
	if !s.Has(name) {
		return nil
	}
	defer delete(s, name)
	return s.Assign(name, reflect.ValueOf(pointer).Elem())
}

// Assign stores an option's value in a field or variable.
func (s Settings) Assign(name string, target reflect.Value) error {
	value, err := convert(s[name], target.Type())
	if err != nil {
		return Unsupported("this version cannot take %s for %s: %v", s[name], name, err)
	}
	target.Set(value)
	return nil
}

// Field finds a dotted path in the first of the structures that has it. The result is not valid if none does.
func Field(path string, pointers ...any) reflect.Value {
	for _, pointer := range pointers {
		field := reflect.ValueOf(pointer).Elem()
		for _, name := range strings.Split(path, ".") {
			if field.Kind() != reflect.Struct {
				field = reflect.Value{}
				break
			}
			field = field.FieldByName(name)
		}
		if field.CanSet() {
			return field
		}
	}
	return reflect.Value{}
}

func text(value json.RawMessage) string {
	var unquoted string
	if json.Unmarshal(value, &unquoted) == nil {
		return unquoted
	}
	return string(value)
}

func convert(value json.RawMessage, to reflect.Type) (reflect.Value, error) {
	result := reflect.New(to)
	switch {
	case to == reflect.TypeOf(time.Second):
		duration, err := time.ParseDuration(text(value))
		return reflect.ValueOf(duration), err
	case to.Kind() == reflect.Int8 && json.Unmarshal(value, new(int8)) == nil:
		// In some versions a codec would take only its name, and in others only its number.
		number, err := strconv.Atoi(string(value))
		return reflect.ValueOf(number).Convert(to), err
	case to.Kind() == reflect.String:
		return reflect.ValueOf(text(value)).Convert(to), nil
	case to.Kind() == reflect.Slice && to.Elem().Kind() != reflect.Uint8:
		return convertList(value, to)
	case Exports[text(value)] != nil:
		return exported(text(value), to)
	case to.Kind() == reflect.Interface || to.Kind() == reflect.Func || to.Kind() == reflect.Struct:
		return result.Elem(), errors.New("it has nothing of that name")
	default:
		return result.Elem(), json.Unmarshal(value, result.Interface())
	}
}

// A list is JSON's, or text with commas.
func convertList(value json.RawMessage, to reflect.Type) (reflect.Value, error) {
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
		for _, item := range strings.Split(text(value), ",") {
			items = append(items, json.RawMessage(strings.TrimSpace(item)))
		}
	}
	list := reflect.Zero(to)
	for _, item := range items {
		element, err := convert(item, to.Elem())
		if err != nil {
			return list, err
		}
		list = reflect.Append(list, element)
	}
	return list, nil
}

// A name stands for the export itself, or else for what it returns.
func exported(name string, to reflect.Type) (reflect.Value, error) {
	value := reflect.ValueOf(Exports[name])
	if kind := value.Type(); !kind.AssignableTo(to) && kind.Kind() == reflect.Func && kind.NumIn() == 0 && kind.NumOut() == 1 {
		value = value.Call(nil)[0]
	}
	if !value.Type().AssignableTo(to) {
		return value, fmt.Errorf("it is no %s", to)
	}
	return value, nil
}
