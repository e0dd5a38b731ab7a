package lane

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

// memory is what this machine knows from earlier runs, such as a card's conversation, as a small file for each key.
// A run can do without any of it, so a file that cannot be read or written is one that is forgotten.
type memory struct{ dir string }

func (m memory) path(key []string) string {
	return filepath.Join(m.dir, fmt.Sprintf("%x", sha256.Sum224(fmt.Appendf(nil, "%q", key))))
}

// recall leaves value as it is if nothing was kept.
func (m memory) recall(value any, key ...string) {
	if content, err := os.ReadFile(m.path(key)); err == nil {
		_ = json.Unmarshal(content, value)
	}
}

func (m memory) keep(value any, key ...string) {
	if content, err := json.Marshal(value); err == nil {
		_ = datadir.WritePrivate(m.path(key), content)
	}
}

func (m memory) forget(key ...string) { _ = os.Remove(m.path(key)) }

func (m memory) forgetOld() {
	entries, _ := os.ReadDir(m.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > memoryAge {
			_ = os.Remove(filepath.Join(m.dir, entry.Name()))
		}
	}
}
