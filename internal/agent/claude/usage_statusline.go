package claude

import "github.com/practice-watch/practice-watch/internal/agent"

func statusLineUsage(string) agent.Usage { return agent.Usage{} }
