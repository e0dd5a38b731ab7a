package provider

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
)

// Login describes the JSON file in which a program keeps a subscription's login.
type Login struct {
	// File is in the program's folder.
	File string
	// renewed are the members that a renewal changes. token leads to the token that renews, and account to the account's id.
	renewed, token, account []string
}

// ForAgent returns a login file less the logins of MCP servers and plugins, or nil if it is not JSON.
func (l Login) ForAgent(persons []byte) []byte {
	members := decode(persons)
	if members == nil {
		return nil
	}
	maps.DeleteFunc(members, func(name string, _ any) bool {
		return strings.HasPrefix(name, "mcp") || strings.HasPrefix(name, "plugin")
	})
	content, _ := json.Marshal(members) // What was decoded can be encoded.
	return content
}

// Usable reports whether a file has a login that can be renewed.
func (l Login) Usable(content []byte) bool { return text(decode(content), l.token...) != "" }

// Renews reports whether a file holds a renewal of an earlier one's login.
func (l Login) Renews(content, earlier []byte) bool {
	now, then := decode(content), decode(earlier)
	return l.Usable(content) && l.Usable(earlier) && text(now, l.account...) == text(then, l.account...) &&
		!reflect.DeepEqual(now[l.renewed[0]], then[l.renewed[0]])
}

// Merge returns the person's file with an agent's renewal in it, and nothing else of the agent's.
func (l Login) Merge(persons, agents []byte) []byte {
	merged, renewal := decode(persons), decode(agents)
	for _, name := range l.renewed {
		if value, ok := renewal[name]; ok {
			merged[name] = value
		}
	}
	content, _ := json.Marshal(merged) // What was decoded can be encoded.
	return content
}

func decode(content []byte) (members map[string]any) {
	if json.Unmarshal(content, &members) != nil {
		return nil
	}
	return members
}
