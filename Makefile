VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)

# The same flags for every go command, so that they share compiled packages.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

# The race detector needs a C compiler. Tests run without it where there is none.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

GOLANGCI_VERSION := v2.15.0
GOLANGCI := bin/golangci-lint-$(GOLANGCI_VERSION)
NFPM_VERSION := v2.48.0
NFPM := bin/nfpm-$(NFPM_VERSION)

NODE_MODULES := web/node_modules/.package-lock.json

.PHONY: help build pages run demo generate verify check lint lint-go test test-go test-web test-e2e test-package bench chaos fuzz install dist release tools packages sandbox

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: pages ## Build bin/board, with the pages in it
	go build -ldflags '-X main.version=$(VERSION)' -o bin/board ./cmd/board
	ln -sf board bin/cli-board

pages: $(NODE_MODULES)
	cd web && npm run --silent build

run: build ## Build, then start the server and its private PostgreSQL
	bin/board serve

demo: build sandbox ## Watch scripted agents take cards to merged commits, in a scratch repository
	cmd/demo/run

generate: $(NODE_MODULES) ## Rewrite the generated code and the schema's hash
	go generate ./...
	cd web && npm run --silent generate

# Names each file that git does not ignore, with its hash.
snapshot = git ls-files --cached --others --exclude-standard | sort -u | xargs cksum 2>/dev/null

verify: $(NODE_MODULES) ## Fail if generated files are stale, or the API breaks the last release
	cd web && npm run --silent released
	go mod tidy -diff
	go -C cmd/board-bench mod tidy -diff
	@mkdir -p bin; $(snapshot) > bin/before-generate || true
	@$(MAKE) --no-print-directory generate
	@$(snapshot) | diff bin/before-generate - || { echo 'These were stale. They are now regenerated: commit them.'; exit 1; }

check: lint-go bin/web-checked packages ## Run the linters and the quick tests, for what has changed
	go test -short ./...

# Go caches its results by itself. For the pages, this file's date says when they last passed. The folders are listed
# too, so that deleting a file counts as a change.
WEB_FILES := $(wildcard $(shell git ls-files --cached --others --exclude-standard web 2>/dev/null))
bin/web-checked: $(NODE_MODULES) schema.graphqls $(WEB_FILES) $(sort $(dir $(WEB_FILES)))
	cd web && npm run --silent lint && npm run --silent test
	@mkdir -p bin && touch $@

lint: lint-go $(NODE_MODULES) ## Run golangci-lint, which includes go vet, and ESLint and tsc
	cd web && npm run --silent lint

lint-go: $(GOLANGCI)
	$(GOLANGCI) run ./...
	cd cmd/board-bench && ../../$(GOLANGCI) run ./...

test: test-go test-web test-e2e ## Run every test but the package's, after installing what they need

test-go: packages pages ## Run the Go tests
	go test $(RACE) -timeout 45m ./...

test-web: $(NODE_MODULES) ## Run the pages' unit tests
	cd web && npm run --silent test

test-e2e: packages build ## Run Chromium and other outside clients against bin/board
	cd web && npm run --silent e2e

test-package: ## Install the Debian package in a fresh Debian, and land cards with it; needs root
	@.ci/packages package
	$(MAKE) dist SYSTEMS=linux/$$(go env GOHOSTARCH)
	$(if $(filter 0,$(shell id -u)),,sudo) cmd/dist/try dist/*.deb

bench: build ## Measure against the targets, in about 20 minutes; BENCH=-help lists options
	go -C cmd/board-bench build -o ../../bin/board-bench .
	bin/board-bench $(BENCH)

SEED ?= $(shell date +%s)
FAULTS ?= 1000
chaos: packages ## Put servers and a standby through 1,000 faults, or FAULTS=N, and the gate through 60 games; SEED=N repeats a schedule
	go test -v -count=1 -timeout 2h ./cmd/internal/testkit/chaos -seed $(SEED) -faults $(FAULTS)
	go test -count=1 -timeout 2h ./cmd/internal/work/gate -run RandomGames -seed $(SEED) -games 60 -moves 60
	go test -v -count=1 -timeout 30m ./cmd/internal/work/lane -run ThirtyCards -seed $(SEED) -rounds 3

FUZZTIME ?= 2m
fuzz: ## Run each fuzz test for FUZZTIME; FUZZ=REGEXP chooses some, and FUZZFLAGS go to go test
	@git grep --untracked -o '^func Fuzz[[:alnum:]_]*' -- '*_test.go' | grep -E '$(or $(FUZZ),.)' | { failed=; \
	while IFS=': ' read -r file _ name; do \
		echo "$$name in $${file%/*}"; \
		go test -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 5s $(FUZZFLAGS) "./$${file%/*}" </dev/null || failed="$$failed $$name"; \
	done; [ -z "$$failed" ] || { echo "Failed:$$failed"; exit 1; }; }

install: build sandbox ## Copy board and cli-board to PREFIX/bin (~/.local, or for root /usr/local)
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/board '$(DESTDIR)$(PREFIX)/bin/board'
	ln -sf board '$(DESTDIR)$(PREFIX)/bin/cli-board'

SYSTEMS ?= $(if $(GOOS)$(GOARCH),$(shell GOOS=$(GOOS) GOARCH=$(GOARCH) go env GOOS GOARCH | paste -sd/ -),linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)
dist: pages $(NFPM) ## Make archives, Debian packages and checksums in dist/; SYSTEMS=linux/amd64 chooses fewer
	cmd/dist/pack $(NFPM) '$(VERSION)' $(SYSTEMS)

release: verify ## Fix today's API and database version as released; then commit
	cd web && npm run --silent released -- --record
	cd migrations && go run ./internal/record -release

tools: $(NODE_MODULES) $(GOLANGCI)

packages:
	@.ci/packages

# If this cannot install it, `board up` says how to. A package that is being built installs nothing.
sandbox:
	-@[ -n '$(DESTDIR)' ] || .ci/packages sandbox

$(NODE_MODULES): web/package-lock.json
	cd web && npm ci --no-audit --no-fund
	@touch $@

$(GOLANGCI):
	GOBIN='$(CURDIR)/bin' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
	mv bin/golangci-lint $@

$(NFPM):
	GOOS= GOARCH= GOBIN='$(CURDIR)/bin' go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)
	mv bin/nfpm $@
