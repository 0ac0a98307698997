// Package realagents rehearses a night with each real agent, inside the guest that
// scripts/rehearse.sh boots. Without the build tag `guest` its tests only read
// the records that those agents wrote there.
package realagents

// What is said in the night.
const (
	task     = "Add a total to the cart."
	carryOn  = "Carry on with the cart."
	suite    = "node --test"
	decision = "I decided to keep prices in cents."
	promise  = "I'll update the README afterwards."
	handoff  = "Discounts are finished. The tax is begun."
)

var tasks = []string{"Add discounts", "Add the tax", "Add shipping"}
