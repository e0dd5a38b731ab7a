package usage

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"agentboard/cmd/internal/client/datadir"
)

// memoryAge is as long as Claude Code keeps a conversation.
const memoryAge = 30 * 24 * time.Hour

// Memory is what this machine knows from earlier runs, such as a card's conversation, as a small file for each key.
// A run can do without any of it, so a file that cannot be read or written is one that is forgotten.
type Memory struct{ Dir string }

func (m Memory) path(key []string) string {
	return filepath.Join(m.Dir, fmt.Sprintf("%x", sha256.Sum224(fmt.Appendf(nil, "%q", key))))
}

// Recall leaves value as it is if nothing was kept.
func (m Memory) Recall(value any, key ...string) {
	if content, err := os.ReadFile(m.path(key)); err == nil {
		_ = json.Unmarshal(content, value)
	}
}

// Keep saves a value under a key.
func (m Memory) Keep(value any, key ...string) {
	if content, err := json.Marshal(value); err == nil {
		_ = datadir.WritePrivate(m.path(key), content)
	}
}

// Forget removes what was kept under a key.
func (m Memory) Forget(key ...string) { _ = os.Remove(m.path(key)) }

// ForgetOld removes what has not been written for as long as a conversation lasts.
func (m Memory) ForgetOld() {
	entries, _ := os.ReadDir(m.Dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > memoryAge {
			_ = os.Remove(filepath.Join(m.Dir, entry.Name()))
		}
	}
}
