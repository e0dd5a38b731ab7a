package mirror

import (
	"encoding/xml"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"
)

// lines filters a file with a setting on each line. It keeps the headings of sections, the settings whose keys match,
// and the indented lines that carry such a setting on.
func lines(keys ...string) func(string) string {
	return func(text string) string {
		wanted := regexp.MustCompile(`(?i)^\s*"?(` + strings.Join(keys, "|") + `)"?[\s=:]`)
		heading, continuation := regexp.MustCompile(`^\s*\[[\w:-]+\]\s*$`), regexp.MustCompile(`^\s+[^\s=#;]+\s*$`)
		var kept strings.Builder
		keeping, settings := false, 0
		for line := range strings.Lines(text) {
			if keeping = wanted.MatchString(line) || keeping && continuation.MatchString(line); keeping {
				settings++
			}
			if keeping || heading.MatchString(line) {
				kept.WriteString(strings.TrimRightFunc(line, unicode.IsSpace) + "\n")
			}
		}
		if settings == 0 {
			return ""
		}
		return kept.String()
	}
}

func inTOML(keys ...string) func(string) string { return tree(toml.Unmarshal, toml.Marshal, keys) }

func inYAML(keys ...string) func(string) string { return tree(yaml.Unmarshal, yaml.Marshal, keys) }

// tree filters a file of nested tables. Each key is a path with dots, in which * stands for any text.
func tree(decode func([]byte, any) error, encode func(any) ([]byte, error), keys []string) func(string) string {
	return func(text string) string {
		var whole map[string]any
		if decode([]byte(text), &whole) != nil {
			return ""
		}
		var paths [][]string
		for _, key := range keys {
			paths = append(paths, strings.Split(key, "."))
		}
		kept := prune(whole, paths)
		if kept == nil {
			return ""
		}
		content, _ := encode(kept) // What was decoded can be encoded.
		return string(content)
	}
}

// prune keeps the values at the ends of the paths, and is nil if there are none. A table is never kept whole.
func prune(value any, paths [][]string) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, item := range value {
			if item = prune(item, below(paths, key)); item != nil {
				kept[key] = item
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []map[string]any:
		var kept []map[string]any
		for _, item := range value {
			if table, ok := prune(item, paths).(map[string]any); ok {
				kept = append(kept, table)
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		var kept []any
		for _, item := range value {
			if item = prune(item, paths); item != nil {
				kept = append(kept, item)
			}
		}
		if len(kept) > 0 {
			return kept
		}
	default:
		if slices.ContainsFunc(paths, func(rest []string) bool { return len(rest) == 0 }) {
			return value
		}
	}
	return nil
}

// below returns what is left of each path that leads through a key.
func below(paths [][]string, key string) (rests [][]string) {
	for _, steps := range paths {
		if len(steps) == 0 {
			continue
		}
		if matched, _ := path.Match(steps[0], strings.ReplaceAll(key, "/", "_")); matched { // The patterns are well formed.
			rests = append(rests, steps[1:])
		}
	}
	return rests
}

// mavenSettings are the parts of a settings.xml that say where packages come from.
type mavenSettings struct {
	XMLName  xml.Name      `xml:"settings"`
	Mirrors  []mavenMirror `xml:"mirrors>mirror"`
	Profiles []struct {
		ID      string            `xml:"id"`
		Active  string            `xml:"activation>activeByDefault,omitempty"`
		Sources []mavenRepository `xml:"repositories>repository"`
		Plugins []mavenRepository `xml:"pluginRepositories>pluginRepository"`
	} `xml:"profiles>profile"`
	Active []string `xml:"activeProfiles>activeProfile"`
}

type mavenMirror struct {
	ID       string `xml:"id,omitempty"`
	MirrorOf string `xml:"mirrorOf"`
	URL      string `xml:"url"`
	Blocked  string `xml:"blocked,omitempty"`
}

type mavenRepository struct {
	ID  string `xml:"id"`
	URL string `xml:"url"`
}

func maven(text string) string {
	var settings mavenSettings
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text is UTF-8 by now, whatever its first line says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if decoder.Decode(&settings) != nil {
		return ""
	}
	// Maven comes with such an entry, whose address would open this machine's port 80.
	settings.Mirrors = slices.DeleteFunc(settings.Mirrors, func(m mavenMirror) bool { return strings.TrimSpace(m.Blocked) == "true" })
	content, _ := xml.MarshalIndent(settings, "", "  ") // What was decoded can be encoded.
	return string(content) + "\n"
}
