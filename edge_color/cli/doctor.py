import typer


def doctor() -> None:
    """List what is installed and missing, and test each backend. Exits 1 if a check fails."""
    from edge_color.diagnostics.doctor import examine
    from edge_color.diagnostics.machine import describe_system

    for name, value in describe_system().items():
        print(f"{name:<22} {value}")
    print()
    failed = False
    for name, state, detail in examine():
        print(f"{name:<22} {state:<8} {detail}", flush=True)
        failed |= state == "failed"
    raise typer.Exit(int(failed))
