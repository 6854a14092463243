paths:
  /api/v1/dist:
    get:
      operationId: listTarballs
      summary: The agent's tarballs that this server offers
      responses:
        "200":
          description: One for each architecture that the folder of `--dist` has. None without that flag.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Tarball" } }
                  next: { type: "null" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/dist/{name}:
    get:
      operationId: getTarball
      summary: One of those tarballs, for any token, an agent's too
      parameters: [{ $ref: "#/components/parameters/name" }]
      responses:
        "200": { description: The tarball., content: { application/gzip: {} } }
        default: { $ref: "#/components/responses/Problem" }
components:
  schemas:
    Tarball:
      type: object
      required: [arch, name, size]
      properties:
        arch: { type: string, description: As `uname -m` prints it. }
        name: { type: string }
        size: { type: integer, description: In bytes. }
