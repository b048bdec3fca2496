# A protein shares its fold with its whole genus, family or order. Needs data.taxonomy.
kind: clade
outer: 5
inner: 5
