"""The pages of a small wiki, as wikitext: rival senses, and a page for each oddity of the API and the dumps."""

ANIMALS = {
    "Otter": "Otters are carnivorous mammals of the weasel family. The species live in rivers and wetlands, where "
    "they feed on fish. They have thick brown fur and a long tail.",
    "Heron": "Herons are wading birds with long legs and necks. Most species feed on fish in wetlands, and breed in "
    "colonies. Their plumage is grey or white.",
    "Leopard": "The leopard is a large cat, a predator native to Africa and Asia. The species has spotted fur and a "
    "long tail, lives in forest and grassland, and hunts its prey at night.",
    "Trout": "Trout are freshwater fish of the salmon family. The species live in cold rivers and lakes, feed on "
    "insects, and breed in gravel.",
    "Squirrel": "Squirrels are small rodents, mammals with a bushy tail and soft fur. Most species live in forest "
    "and feed on seeds. They are prey for birds.",
    "Jaguar": "The jaguar (''Panthera onca'') is a large cat native to the Americas. It is a predator with spotted "
    "fur that lives in forest and wetlands, where it hunts prey such as deer.",
    "Mouse": "A mouse is a small rodent with a pointed snout and a long tail. These mammals breed quickly and feed "
    "on seeds, and many species are prey for cats.",
    "Crane (bird)": "Cranes are a family of tall wading birds with long legs. The fifteen species breed in wetlands "
    "and feed on seeds, insects and fish.",
    "Bass (fish)": "Bass is a name shared by many species of fish that live in rivers, lakes and seas. They are "
    "predators that feed on smaller fish.",
    "Caterpillar": "Caterpillars are the larvae of butterflies and moths. These insects feed on leaves, and most "
    "species are prey for birds.",
    "Pinniped": "Pinnipeds, commonly known as seals, are marine mammals with fins and fur. The species feed on fish "
    "and breed in colonies.",
}
MACHINES = {
    "Bulldozer": "A bulldozer is a heavy machine with a steel blade, used in construction to push soil. It is driven "
    "by a diesel engine, and an operator controls it from a cab.",
    "Forklift": "A forklift is an industrial vehicle used to lift and move loads. The machine is powered by an "
    "electric motor or an engine, and is controlled by an operator.",
    "Tractor": "A tractor is a vehicle with large wheels and a powerful engine, designed to pull equipment. It is "
    "used on farms and in construction, and is made by many manufacturers.",
    "Photocopier": "A photocopier is an electronic machine used in offices to copy documents. Modern devices connect "
    "to a computer, and are controlled with buttons.",
    "Lathe": "A lathe is a machine tool used to shape steel or wood. An electric motor turns the work, while the "
    "operator or a computer controls the cutting device.",
    "Jaguar (car)": "The Jaguar is a luxury vehicle designed by a British manufacturer. It has a powerful engine "
    "that drives the rear wheels, and a steel body.",
    "Computer mouse": "A computer mouse is a hand-held electronic device used to control a pointer on a computer. "
    "It has buttons and a wheel.",
    "Crane (machine)": "A crane is a machine used to lift and move heavy loads with steel ropes. It is common in "
    "construction, where an operator controls its motor.",
    "Caterpillar (vehicle)": "A caterpillar is a heavy vehicle that runs on steel tracks in place of wheels. Its "
    "diesel engine lets the machine pull equipment over soft soil.",
    "Seal (mechanical)": "A seal is a device used in an engine or another machine to stop leaks between steel parts.",
}
OTHERS = {
    "Bass (guitar)": "The bass is a plucked string instrument that plays the lowest notes in a piece of music.",
    "Jaguar (film)": "Jaguar is a 1979 film about a guard who hunts a predator in the forest.",
    "Torpedo": "A torpedo is an underwater weapon with an explosive warhead, launched from submarines.",
    "Electric ray": "The electric rays are flat fish that stun their prey with a shock.",
    "Shield": "A shield is a piece of armour held in the hand to block blows in combat.",
    "Buckler": "A buckler is a small shield, a piece of armour gripped in the fist in combat.",
    "Tench": "The tench or doctor fish (''Tinca tinca'') is a freshwater fish of the carp family.",
    "Black-footed albatross": "The black-footed albatross is a large dark seabird of the North Pacific.",
    "Brewer's blackbird": "Brewer's blackbird is a glossy songbird of western North America.",
    "Killer whale": "The killer whale or orca is a toothed whale, black above and white below.",
    "German Shepherd": "The German Shepherd is a breed of working dog with a tan and black coat.",
    "Café": "A café is a place that serves coffee.",
    "C": "C is the third letter of the alphabet.",
    "AT&T": "AT&T runs telephone networks.",
    "Help:Otter": "This page is outside the main namespace.",
    "Deer": "Deer are hoofed mammals.\n== Young ==\nA fawn has white spots.\n=== Growth ===\nThe spots fade.\n"
    "== Antlers ==\nMales grow antlers.\n== See also ==\n* [[Otter]]",
    "Beaver": "{{Infobox|name=INFOBOX}}[[File:Beaver.jpg|thumb|CAPTION of a [[dam]]]]\nThe '''beaver''' is a "
    "[[rodent|large rodent]] that weighs {{convert|20|kg|lb}}.<ref>FOOTNOTE</ref><!-- COMMENT -->\n"
    "== References ==\n<references/>\n[[Category:CATEGORY]]",
}
MENUS = {
    "Crane": ["Crane (bird)", "Crane (machine)", "Heron", "Crane (unwritten)"],
    "Bass": ["Bass (fish)", "Bass (guitar)"],
    "Seal": ["Pinniped", "Seal (mechanical)"],
    "Jaguar (disambiguation)": ["Jaguar", "Jaguar (car)", "Jaguar (film)"],
    "Mouse (disambiguation)": ["Mouse", "Computer mouse"],
    "Zorb": [*(f"Zorb {number:03}" for number in range(600)), "Zorb (fish)"],
}
REDIRECTS = {
    "Orca": "Killer whale",
    "Grampus": "Orca",
    "Fawn": "Deer#Young",
    "Hind": "Deer#Females",
    "Panthera onca": "Jaguar",
    "Ping": "Pong",
    "Pong": "Ping",
    "Otter help": "Help:Otter",
}

PAGES = {
    **ANIMALS,
    **MACHINES,
    **OTHERS,
    "Zorb (fish)": "The zorb is a fish that exists only here.",
    "Template:Disambiguation": "__DISAMBIG__",
    "Template:Convert": "{{{1}}} {{{2}}}",
    "Template:Infobox": "",
    **{title: f"#REDIRECT [[{target}]]" for title, target in REDIRECTS.items()},
    **{
        title: "Meanings\n" + "".join(f"* [[{link}]]\n" for link in links) + mark
        for (title, links), mark in zip(MENUS.items(), ["__DISAMBIG__", "{{disambiguation}}"] * 3, strict=True)
    },
}
