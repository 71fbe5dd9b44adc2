rule draw_diagnose:
    """Draw the missing data."""
    input:
        session.made_by("diagnose"),
    output:
        directory(session.folder("draw_diagnose")),
    log:
        session.log("draw_diagnose"),
    params:
        step=session.command,
    conda:
        "../environment.yaml"
    shell:
        "{params.step:q} draw_diagnose {wildcards.analysis:q} {output:q} {input:q} 2> {log:q}"


rule draw_select:
    """Draw the selection models."""
    input:
        session.made_by("diagnose", "select"),
    output:
        directory(session.folder("draw_select")),
    log:
        session.log("draw_select"),
    params:
        step=session.command,
    conda:
        "../environment.yaml"
    shell:
        "{params.step:q} draw_select {wildcards.analysis:q} {output:q} {input:q} 2> {log:q}"


rule draw_sweep:
    """Draw the estimates and the sweeps."""
    input:
        session.made_by("diagnose", "sweep", "select"),
    output:
        directory(session.folder("draw_sweep")),
    log:
        session.log("draw_sweep"),
    params:
        step=session.command,
    priority: 1  # on the longest way to the report
    conda:
        "../environment.yaml"
    shell:
        "{params.step:q} draw_sweep {wildcards.analysis:q} {output:q} {input:q} 2> {log:q}"
