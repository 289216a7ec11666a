"""From a core's sizes to a device: estimates, synthesis and routing."""
