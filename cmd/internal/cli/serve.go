package cli

import (
	"github.com/spf13/cobra"

	"agentboard/cmd/internal/serve/server"
)

func init() { register(groupConnect, func(*App) *cobra.Command { return server.Command() }) }
