<text format="logfmt" description="Lines of key=value pairs."/>
