<text format="jsonl" description="JSON lines of any shape."/>
