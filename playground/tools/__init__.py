"""What is done with a run afterwards: probes, triage, comparisons and exports."""
