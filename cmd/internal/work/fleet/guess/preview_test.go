package guess

import (
	"strings"
	"testing"
)

func TestAPreviewIsGuessedOnlyForAWebServer(t *testing.T) {
	for want, committed := range map[string]files{
		"npm run dev": {"package.json": `{"scripts": {"dev": "vite", "test": "mocha"}}`},
		"npm ci && npm run start": {
			"package.json": `{"scripts": {"start": "node app.js"}, "dependencies": {"express": "5"}}`, "package-lock.json": "{}",
		},
		"cd web && pnpm run dev": {
			"package.json": `{"scripts": {"test": "vitest run"}}`, "pnpm-workspace.yaml": "packages: [web]",
			"web/package.json": `{"scripts": {"dev": "next dev"}}`,
		},
		".venv/bin/python manage.py runserver": {"requirements.txt": "django", "manage.py": "", "shop/tests.py": ""},
		"":                                     {"package.json": `{"scripts": {"dev": "vite build --watch", "start": "node cli.js", "test": "mocha"}}`},
	} {
		_, got, _ := strings.Cut(guessed(t, committed), "preview: ")
		if got, _, _ = strings.Cut(got, "\n"); got != want {
			t.Errorf("the preview is %q, want %q", got, want)
		}
	}
}
