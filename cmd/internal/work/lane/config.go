package lane

import (
	"os"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/driver/usage"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/sandbox/network"
	"agentboard/store/fault"
)

const (
	// DefaultLease bounds both the outage that a worker survives and the time that a dead lane holds a card.
	DefaultLease = time.Minute
	// DefaultRateLimitWait is how long an agent rests after its worker exits with 75.
	DefaultRateLimitWait = time.Minute
	// DefaultLinger lets an agent write its closing message after it has reported.
	DefaultLinger = 30 * time.Second
	// DefaultSilence is for drivers, and is longer than a slow reply or an ordinary build.
	DefaultSilence = 30 * time.Minute
)

// Config is a lane's settings. Start from Defaults.
type Config struct {
	// Command is the worker and its arguments. With none, the driver for the agent's runtime does the work.
	Command []string
	// Runtime chooses that driver. Default: the runtime of the token's member.
	Runtime string
	// ACP says that Command speaks the Agent Client Protocol.
	ACP bool
	// Model is for cards that name none, and Args are further arguments for a driver's program.
	Model string
	Args  []string
	// Dir is the workers' working folder. Default: the lane's own.
	Dir string
	// Repos are those whose cards it takes while they are ready, each in a checkout of its own.
	Repos []*gate.Gate
	// InFleet says that `board up` runs it, which keeps a card with no repo out of a registered checkout and of the person's home.
	InFleet bool
	// Claim holds the filters of each claim.
	Claim client.CardClaimInput
	// Concurrency is the most workers at once.
	Concurrency int
	// Slots counts them, with those of any lane that this one replaces. Default: a count of its own.
	Slots *Slots
	// Lease is in whole seconds.
	Lease time.Duration
	// RateLimitWait pauses the agent of a worker that exits with 75.
	RateLimitWait time.Duration
	// Linger is how long a worker may go on after it has reported.
	Linger time.Duration
	// Silence stops a worker that shows no life for this long, and 0 never does. Default: DefaultSilence for a driver.
	Silence *time.Duration
	// Breaker stops an agent whose cards keep failing at once, and Sandbox confines the workers. Default: on for a driver.
	Breaker, Sandbox *bool
	// Reach is what the sandbox lets through beyond its defaults. Its paths may be relative.
	sandbox.Reach
	// MCP names those of the person's own MCP servers that a coding agent may use.
	MCP []string
	// ReadOnly paths cannot be changed in the sandbox, even in a folder that can.
	ReadOnly []string
	// FleetEnv are the env files and env folders of all the agents beside this one. No worker or check reads them.
	FleetEnv []string
	// Once runs one card, and does not wait for one.
	Once bool
	// DoneOnExit makes an exit with 0 a success.
	DoneOnExit bool
	// EnvDir holds a file AGENT.env for each agent. EnvFile is one such file for every worker.
	EnvDir, EnvFile string
	// Usage is the format in which a command's output tells what it has used.
	Usage usage.Format
	// Prices give a cost to a run whose program has not told its own.
	Prices usage.Prices
	// Environ is the lane's own environment, and Token its credential, which no worker may see.
	Environ []string
	Token   string
	// Drain, once closed, ends the claiming. The lane then returns when its runs have finished.
	Drain <-chan struct{}
	// Say tells the operator one line. Runs call it concurrently.
	Say func(format string, args ...any)
}

// Defaults returns the settings of a lane that was given no flag.
func Defaults() Config {
	return Config{Concurrency: 1, Lease: DefaultLease, RateLimitWait: DefaultRateLimitWait, Linger: DefaultLinger}
}

func (c Config) checkFlags(board *client.Client) error {
	plain := len(c.Command) > 0 && !c.ACP
	switch {
	case board.URL() == "":
		return fault.New(fault.Invalid, "a lane needs a server, because its workers never get a database URL; set BOARD_URL and BOARD_TOKEN")
	case c.Concurrency < 1:
		return fault.New(fault.Invalid, "--concurrency must be at least 1")
	case c.Lease < time.Second:
		return fault.New(fault.Invalid, "--lease must be at least 1s")
	case c.RateLimitWait < time.Second || c.RateLimitWait > 24*time.Hour:
		return fault.New(fault.Invalid, "--rate-limit-wait must be from 1s to 24h")
	case c.Linger < 0 || client.Value(c.Silence) < 0:
		return fault.New(fault.Invalid, "--linger and --silence must not be negative")
	case c.ACP && len(c.Command) == 0:
		return fault.New(fault.Invalid, "name the agent's command, as in: board lane --acp -- gemini --acp")
	case plain && (c.Model != "" || len(c.Args) > 0):
		return fault.New(fault.Invalid, "--model and --arg are for a driver; give a plain command its arguments yourself")
	case !plain && (c.DoneOnExit || c.Usage != ""):
		return fault.New(fault.Invalid, "--done-on-exit and --usage are for a plain command; a driver takes the agent's report, and counts its usage")
	}
	if err := network.Check(c.Network); err != nil {
		return fault.New(fault.Invalid, "--network: %v", err)
	}
	if c.EnvDir != "" && !isFolder(c.EnvDir) {
		return fault.New(fault.Invalid, "--env-dir %s is not a folder; it should hold a file AGENT.env for each agent", c.EnvDir)
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
