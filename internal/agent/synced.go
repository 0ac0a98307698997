package agent

// Syncing is an Agent whose settings can be shared between machines.
type Syncing interface {
	Synced() Synced
}

// Synced names files and folders by their place in the agent's Folder.
type Synced struct {
	// Usual is what is synced unless the user chooses.
	Usual []string
	// Generated lies inside those, but the agent writes it anew on each machine.
	Generated []string
}
