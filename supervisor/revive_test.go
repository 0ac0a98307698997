package supervisor

import "testing"

func TestNoKeyIsStored(t *testing.T) {
	for entry, want := range map[string]bool{
		"PATH=/bin": true, "CODEX_HOME=/c": true, "ANTHROPIC_BASE_URL=https://proxy.example": true, "CLAUDE_CODE_USE_BEDROCK=1": true,
		"ANTHROPIC_API_KEY=x": false, "X_BASE_URL=https://me:pw@proxy.example": false, "X_BASE_URL=https://p.example?key=1": false, "X_USE_KEY=long-enough": false,
	} {
		if storable(entry) != want {
			t.Errorf("%s: want %v", entry, want)
		}
	}
}
