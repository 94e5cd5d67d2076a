<text format="zeek" description="Zeek (Bro) logs. Names and types come from each header."/>
