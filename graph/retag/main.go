// Command retag readies a generated file's inputs for a JSON encoder: a field that is nil is left out, and false, 0 and
// an empty list are not. The generators offer only omitempty, which would drop those too.
package main

import (
	"flag"
	"log"
	"os"
	"regexp"
	"strings"
)

var (
	input   = regexp.MustCompile(`(?ms)^type \w+(Input|Filter|Range) struct \{.*?^\}`)
	field   = regexp.MustCompile("(?m)^(\t\\w+ +)(\\S+)( +`json:\")(\\w+)[^\"]*")
	capital = regexp.MustCompile(`[A-Z]`)
)

func main() {
	snake := flag.Bool("snake", false, "name the fields in snake_case, as SQL does")
	flag.Parse()
	source, err := os.ReadFile(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	retagged := input.ReplaceAllStringFunc(string(source), func(declaration string) string {
		return field.ReplaceAllStringFunc(declaration, func(line string) string {
			parts := field.FindStringSubmatch(line)
			kind, tag := parts[2], parts[4]
			if *snake {
				tag = strings.ToLower(capital.ReplaceAllString(tag, "_$0"))
			}
			if strings.HasPrefix(kind, "*") || strings.HasPrefix(kind, "[]") || kind == "JSON" {
				tag += ",omitzero"
			}
			return parts[1] + kind + parts[3] + tag
		})
	})
	if err := os.WriteFile(flag.Arg(0), []byte(retagged), 0o644); err != nil { //nolint:gosec // It is source code.
		log.Fatal(err)
	}
}
