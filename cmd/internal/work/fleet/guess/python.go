package guess

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// pyproject is a pyproject.toml. Of a list of dependencies, all that matters here is whether it mentions pytest.
type pyproject struct {
	Project *struct {
		Extras map[string]any `toml:"optional-dependencies"`
	}
	BuildSystem any            `toml:"build-system"`
	Groups      map[string]any `toml:"dependency-groups"`
	Tool        struct {
		UV     any
		Poetry *struct{ Group map[string]any }
	}
}

// withPytest names the list of dependencies that brings pytest, preferring one that is named for tests.
func withPytest(lists map[string]any) string {
	for _, name := range append([]string{"test", "tests", "testing", "dev"}, slices.Sorted(maps.Keys(lists))...) {
		if strings.Contains(fmt.Sprint(lists[name]), "pytest") {
			return name
		}
	}
	return ""
}

func pythonProject(f folder) project {
	if !f.has("pyproject.toml", "setup.py", "requirements.txt", "pytest.ini") || f.find(`(^|/)(test_[^/]*|[^/]*_test|tests)\.py$`) == nil {
		return project{}
	}
	var file pyproject
	text := f.read("pyproject.toml")
	_, _ = toml.Decode(text, &file) // The installer will say what is wrong with it.
	var extra string
	if file.Project != nil {
		extra = withPytest(file.Project.Extras)
	}
	group := withPytest(file.Groups)
	usesPytest := strings.Contains(text+f.read("uv.lock")+f.read("poetry.lock"), "pytest") || f.has("pytest.ini", "conftest.py")
	runner := "-m pytest"
	if f.has("manage.py") && !usesPytest {
		runner = "manage.py test"
	}

	switch {
	case f.has("uv.lock") || file.Tool.UV != nil && file.Project != nil:
		p := project{tool: "uv", needs: "uv", setup: "uv sync", test: "uv run python " + runner, coversSubfolders: strings.Contains(text, "tool.uv.workspace")}
		p.setup += when(f.has("uv.lock"), " --frozen") + when(p.coversSubfolders, " --all-packages") + option("--group", group) + option("--extra", extra)
		if !usesPytest && !f.has("manage.py") {
			p.test = "uv run --with pytest python " + runner
		}
		return p
	case f.has("poetry.lock") || file.Tool.Poetry != nil:
		if file.Tool.Poetry != nil && group == "" {
			group = withPytest(file.Tool.Poetry.Group)
		}
		if !usesPytest && !f.has("manage.py") {
			runner = "-m unittest"
		}
		setup := "poetry install --no-interaction" + option("--with", group) + option("--extras", extra)
		return project{tool: "poetry", needs: "poetry", setup: setup, test: "poetry run python " + runner}
	}
	installable := f.has("setup.py") || file.BuildSystem != nil
	return project{tool: "pip", needs: "python3", setup: pipInstall(f, installable, extra, group), test: ".venv/bin/python " + runner}
}

// pipInstall fills a virtual environment, since the system's Python is read-only in the sandbox.
func pipInstall(f folder, installable bool, extra, group string) string {
	const install = " && .venv/bin/pip install"
	var wanted, listed string
	if installable {
		wanted = option("-e", "."+when(extra != "", "["+extra+"]"))
	}
	for _, name := range f.find(`^(requirements([_/-](dev|tests?|testing))?|(dev|tests?)[_/-]requirements)\.txt$`) {
		wanted += option("-r", name)
		listed += f.read(name)
	}
	if group != "" && !strings.Contains(listed, "pytest") {
		return "python3 -m venv .venv" + install + " --upgrade pip" + install + wanted + option("--group", group) // --group came with pip 25.1.
	}
	return "python3 -m venv .venv" + install + wanted + " pytest"
}

// option is a flag with its value, or nothing if there is no value.
func option(flag, value string) string { return when(value != "", " "+flag+" "+quoted(value)) }

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
