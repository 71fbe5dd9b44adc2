rule read:
    """Read a file that several analyses share, once."""
    output:
        directory(session.folder("read")),
    log:
        session.log("read"),
    params:
        step=session.command,
    conda:
        "../environment.yaml"
    shell:
        "{params.step:q} read {wildcards.analysis:q} {output:q} {input:q} 2> {log:q}"


rule validate:
    """Check the data against the plan, and hold them as subjects by visits."""
    input:
        session.shared_files,
    output:
        directory(session.folder("validate")),
    log:
        session.log("validate"),
    params:
        step=session.command,
    conda:
        "../environment.yaml"
    shell:
        "{params.step:q} validate {wildcards.analysis:q} {output:q} {input:q} 2> {log:q}"
