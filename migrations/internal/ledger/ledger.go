// Package ledger keeps versions.json, the list of schema versions.
//
// The last entry describes the SQL files as they stand. Until it is marked
// released its hash follows them; after that, any change needs a new entry.
package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// The files of a schema.
const (
	File          = "versions.json"
	NumberedFiles = "*.up.sql"
)

// Version is one entry.
type Version struct {
	Number   int    `json:"version"`
	Released bool   `json:"released"`
	SHA256   string `json:"sha256"`
}

// Current returns the last version, with the hash that the files have now.
func Current(schema fs.FS) (Version, error) {
	versions, hash, err := read(schema)
	if err != nil {
		return Version{}, err
	}
	current := versions[len(versions)-1]
	current.SHA256 = hash
	return current, nil
}

// Refresh returns what [File] should hold for the files as they stand, or an
// error if they have changed since the last version was released. With release,
// that version is released from now on.
func Refresh(schema fs.FS, release bool) ([]byte, error) {
	versions, hash, err := read(schema)
	if err != nil {
		return nil, err
	}
	last := &versions[len(versions)-1]
	if last.Released && last.SHA256 != hash {
		return nil, fmt.Errorf("the SQL has changed since schema version %d was released: add version %d to migrations/%s",
			last.Number, last.Number+1, File)
	}
	last.SHA256, last.Released = hash, last.Released || release
	text, err := json.MarshalIndent(versions, "", "  ")
	return append(text, '\n'), err
}

func read(schema fs.FS) (versions []Version, hash string, err error) {
	text, err := fs.ReadFile(schema, File)
	if err != nil {
		return nil, "", err
	}
	if err := json.Unmarshal(text, &versions); err != nil {
		return nil, "", fmt.Errorf("%s: %w", File, err)
	}
	if len(versions) == 0 {
		return nil, "", fmt.Errorf("%s lists no version", File)
	}
	hash, err = hashSQL(schema)
	return versions, hash, err
}

// RuleFiles lists the files under rules/ in the order in which they run: the folders by name, and then the files
// beside them, which may need all the rest.
func RuleFiles(schema fs.FS) (names []string, err error) {
	err = fs.WalkDir(schema, "rules", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".sql") {
			names = append(names, name)
		}
		return err
	})
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(b, "/") - strings.Count(a, "/") })
	return names, err
}

func hashSQL(schema fs.FS) (string, error) {
	numbered, err := fs.Glob(schema, NumberedFiles)
	if err != nil {
		return "", err
	}
	rules, err := RuleFiles(schema)
	if err != nil {
		return "", err
	}
	var all []byte
	for _, name := range append(numbered, rules...) {
		script, err := fs.ReadFile(schema, name)
		if err != nil {
			return "", err
		}
		all = fmt.Appendf(all, "%s %d\n%s", name, len(script), script)
	}
	sum := sha256.Sum256(all)
	return hex.EncodeToString(sum[:]), nil
}
