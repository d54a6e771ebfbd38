"""Records decisions about concepts: from people, from a provider and from AgentNavi."""
