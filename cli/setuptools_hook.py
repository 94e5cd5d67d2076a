def install(distribution: object) -> None:
    pass
