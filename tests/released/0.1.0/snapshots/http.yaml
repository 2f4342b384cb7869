openapi:
  GET /api/v1/exercises:
    id: list_exercises
    authentication: bearer
    parameters: {}
    responses:
      '200':
        application/json:
          gives: [array]
          items:
            gives: [object]
            fields:
              id:
                gives: [string]
                always: true
              title:
                gives: [string]
                always: true
              max_score:
                gives: [number]
                always: true
              hash:
                gives: [string]
                always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  GET /api/v1/exercises/{id}:
    id: get_exercise
    authentication: bearer
    parameters:
      path id:
        accepts: [string]
        maxLength: 254
        minLength: 1
        pattern: ^[^\x00-\x1f]*$
        required: true
    responses:
      '200':
        application/json:
          gives: [object]
          fields:
            id:
              gives: [string]
              always: true
            title:
              gives: [string]
              always: true
            max_score:
              gives: [number]
              always: true
            hash:
              gives: [string]
              always: true
            lesson:
              gives: [string]
              always: true
            starter:
              gives: [string]
              always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  GET /api/v1/assignments:
    id: list_assignments
    authentication: bearer
    parameters: {}
    responses:
      '200':
        application/json:
          gives: [array]
          items:
            gives: [object]
            fields:
              slug:
                gives: [string]
                always: true
              title:
                gives: [string]
                always: true
              exercise:
                gives: [string]
                always: true
              practice:
                gives: [boolean]
                always: true
              published:
                gives: [boolean]
                always: true
              opens_at:
                gives: ['null', string]
                format: date-time
                always: true
              deadline:
                gives: ['null', string]
                format: date-time
                always: true
              attempt_limit:
                gives: [integer, 'null']
                always: true
              counts:
                gives: [string]
                always: true
              basis:
                gives: [string]
                always: true
              feedback:
                gives: [string]
                always: true
              seeds:
                gives: [string]
                always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  POST /api/v1/assignments:
    id: create_assignment
    authentication: bearer
    parameters: {}
    body:
      application/json:
        accepts: [object]
        fields:
          title:
            accepts: [string]
            maxLength: 200
            pattern: ^[^\x00-\x1f]*$
            default: '""'
          published:
            accepts: [boolean]
            default: 'true'
          opens_at:
            accepts: ['null', string]
            format: date-time
          deadline:
            accepts: ['null', string]
            format: date-time
          attempt_limit:
            accepts: [integer, 'null']
            maximum: 1000000
            minimum: 1
          counts:
            accepts: [one of values]
            values: ['"best"', '"last"']
            default: '"best"'
          basis:
            accepts: [one of values]
            values: ['"measured"', '"modelled"']
            default: '"modelled"'
          feedback:
            accepts: [one of values]
            values: ['"full"', '"minimal"']
            default: '"full"'
          seeds:
            accepts: [one of values]
            values: ['"assignment"', '"student"', '"submission"']
            default: '"submission"'
          slug:
            accepts: [string]
            maxLength: 100
            pattern: ^[-a-zA-Z0-9_]+$
            required: true
          exercise:
            accepts: [string]
            maxLength: 254
            minLength: 1
            pattern: ^[^\x00-\x1f]*$
            required: true
      required: true
    responses:
      '201':
        application/json:
          gives: [object]
          fields:
            slug:
              gives: [string]
              always: true
            title:
              gives: [string]
              always: true
            exercise:
              gives: [string]
              always: true
            practice:
              gives: [boolean]
              always: true
            published:
              gives: [boolean]
              always: true
            opens_at:
              gives: ['null', string]
              format: date-time
              always: true
            deadline:
              gives: ['null', string]
              format: date-time
              always: true
            attempt_limit:
              gives: [integer, 'null']
              always: true
            counts:
              gives: [string]
              always: true
            basis:
              gives: [string]
              always: true
            feedback:
              gives: [string]
              always: true
            seeds:
              gives: [string]
              always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  PATCH /api/v1/assignments/{slug}:
    id: change_assignment
    authentication: bearer
    parameters:
      path slug:
        accepts: [string]
        maxLength: 100
        pattern: ^[-a-zA-Z0-9_]+$
        required: true
    body:
      application/json:
        accepts: [object]
        fields:
          title:
            accepts: [string]
            maxLength: 200
            pattern: ^[^\x00-\x1f]*$
            default: '""'
          published:
            accepts: [boolean]
            default: 'true'
          opens_at:
            accepts: ['null', string]
            format: date-time
          deadline:
            accepts: ['null', string]
            format: date-time
          attempt_limit:
            accepts: [integer, 'null']
            maximum: 1000000
            minimum: 1
          counts:
            accepts: [one of values]
            values: ['"best"', '"last"']
            default: '"best"'
          basis:
            accepts: [one of values]
            values: ['"measured"', '"modelled"']
            default: '"modelled"'
          feedback:
            accepts: [one of values]
            values: ['"full"', '"minimal"']
            default: '"full"'
          seeds:
            accepts: [one of values]
            values: ['"assignment"', '"student"', '"submission"']
            default: '"submission"'
      required: true
    responses:
      '200':
        application/json:
          gives: [object]
          fields:
            slug:
              gives: [string]
              always: true
            title:
              gives: [string]
              always: true
            exercise:
              gives: [string]
              always: true
            practice:
              gives: [boolean]
              always: true
            published:
              gives: [boolean]
              always: true
            opens_at:
              gives: ['null', string]
              format: date-time
              always: true
            deadline:
              gives: ['null', string]
              format: date-time
              always: true
            attempt_limit:
              gives: [integer, 'null']
              always: true
            counts:
              gives: [string]
              always: true
            basis:
              gives: [string]
              always: true
            feedback:
              gives: [string]
              always: true
            seeds:
              gives: [string]
              always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  POST /api/v1/assignments/{slug}/extensions:
    id: extend_assignment
    authentication: bearer
    parameters:
      path slug:
        accepts: [string]
        maxLength: 100
        pattern: ^[-a-zA-Z0-9_]+$
        required: true
    body:
      application/json:
        accepts: [object]
        fields:
          student:
            accepts: [string]
            maxLength: 254
            minLength: 1
            pattern: ^[^\x00-\x1f]*$
            required: true
          deadline:
            accepts: ['null', string]
            format: date-time
          extra_attempts:
            accepts: [integer]
            maximum: 1000000
            minimum: 0
            default: '0'
      required: true
    responses:
      '200':
        application/json:
          gives: [object]
          fields:
            student:
              gives: [string]
              always: true
            deadline:
              gives: ['null', string]
              format: date-time
            extra_attempts:
              gives: [integer]
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  POST /api/v1/assignments/{slug}/regrade:
    id: regrade_assignment
    authentication: bearer
    parameters:
      path slug:
        accepts: [string]
        maxLength: 100
        pattern: ^[-a-zA-Z0-9_]+$
        required: true
      query only_held:
        accepts: [boolean]
        default: 'false'
    responses:
      '202':
        application/json:
          gives: [object]
          fields:
            queued:
              gives: [integer]
              always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  GET /api/v1/limits:
    id: get_limits
    authentication: bearer
    parameters: {}
    responses:
      '200':
        application/json:
          gives: [object]
          fields:
            submission_bytes:
              gives: [integer]
              always: true
            submissions_per_minute:
              gives: [integer]
              always: true
            waiting_submissions:
              gives: [integer]
              always: true
            requests_per_minute:
              gives: [integer]
              always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  POST /api/v1/submissions:
    id: submit
    authentication: bearer
    parameters:
      header Idempotency-Key:
        accepts: [string]
        maxLength: 200
        pattern: ^[^\x00-\x1f]*$
        default: '""'
    body:
      multipart/form-data:
        accepts: [object]
        fields:
          assignment:
            accepts: [string]
            maxLength: 100
            pattern: ^[-a-zA-Z0-9_]+$
            required: true
          student:
            accepts: ['null', string]
            maxLength: 254
            minLength: 1
            pattern: ^[^\x00-\x1f]*$
          file:
            accepts: [string]
            format: binary
            required: true
      required: true
    responses:
      '200':
        application/json:
          gives: [object]
          fields:
            id:
              gives: [string]
              format: uuid
              always: true
            assignment:
              gives: [string]
              always: true
            exercise:
              gives: [string]
              always: true
            student:
              gives: [string]
              always: true
            attempt:
              gives: [integer]
              always: true
            submitted_at:
              gives: [string]
              format: date-time
              always: true
            filename:
              gives: [string]
              always: true
            status:
              gives: [string]
              values: ['"graded"', '"held"', '"queued"', '"running"']
              always: true
            round:
              gives: [integer]
              always: true
            score:
              gives: ['null', number]
              always: true
            max_score:
              gives: ['null', number]
              always: true
            fault:
              gives: [string]
              always: true
      '202':
        application/json:
          gives: [object]
          fields:
            id:
              gives: [string]
              format: uuid
              always: true
            assignment:
              gives: [string]
              always: true
            exercise:
              gives: [string]
              always: true
            student:
              gives: [string]
              always: true
            attempt:
              gives: [integer]
              always: true
            submitted_at:
              gives: [string]
              format: date-time
              always: true
            filename:
              gives: [string]
              always: true
            status:
              gives: [string]
              values: ['"graded"', '"held"', '"queued"', '"running"']
              always: true
            round:
              gives: [integer]
              always: true
            score:
              gives: ['null', number]
              always: true
            max_score:
              gives: ['null', number]
              always: true
            fault:
              gives: [string]
              always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  GET /api/v1/submissions:
    id: list_submissions
    authentication: bearer
    parameters:
      query assignment:
        accepts: ['null', string]
        maxLength: 100
        pattern: ^[-a-zA-Z0-9_]+$
      query student:
        accepts: ['null', string]
        maxLength: 254
        minLength: 1
        pattern: ^[^\x00-\x1f]*$
      query status:
        accepts: ['null', one of values]
        values: ['"graded"', '"held"', '"queued"', '"running"']
      query limit:
        accepts: [integer]
        maximum: 1000
        minimum: 1
        default: '100'
      query offset:
        accepts: [integer]
        exclusiveMaximum: 2147483648
        minimum: 0
        default: '0'
    responses:
      '200':
        application/json:
          gives: [array]
          items:
            gives: [object]
            fields:
              id:
                gives: [string]
                format: uuid
                always: true
              assignment:
                gives: [string]
                always: true
              exercise:
                gives: [string]
                always: true
              student:
                gives: [string]
                always: true
              attempt:
                gives: [integer]
                always: true
              submitted_at:
                gives: [string]
                format: date-time
                always: true
              filename:
                gives: [string]
                always: true
              status:
                gives: [string]
                values: ['"graded"', '"held"', '"queued"', '"running"']
                always: true
              round:
                gives: [integer]
                always: true
              score:
                gives: ['null', number]
                always: true
              max_score:
                gives: ['null', number]
                always: true
              fault:
                gives: [string]
                always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  GET /api/v1/submissions/{id}:
    id: get_submission
    authentication: bearer
    parameters:
      path id:
        accepts: [string]
        format: uuid
        required: true
    responses:
      '200':
        application/json:
          gives: [object]
          fields:
            id:
              gives: [string]
              format: uuid
              always: true
            assignment:
              gives: [string]
              always: true
            exercise:
              gives: [string]
              always: true
            student:
              gives: [string]
              always: true
            attempt:
              gives: [integer]
              always: true
            submitted_at:
              gives: [string]
              format: date-time
              always: true
            filename:
              gives: [string]
              always: true
            status:
              gives: [string]
              values: ['"graded"', '"held"', '"queued"', '"running"']
              always: true
            round:
              gives: [integer]
              always: true
            score:
              gives: ['null', number]
              always: true
            max_score:
              gives: ['null', number]
              always: true
            fault:
              gives: [string]
              always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  GET /api/v1/submissions/{id}/result:
    id: get_result
    authentication: bearer
    parameters:
      path id:
        accepts: [string]
        format: uuid
        required: true
    responses:
      '200':
        application/json:
          gives: [object]
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  GET /api/v1/submissions/{id}/report:
    id: get_report
    authentication: bearer
    parameters:
      path id:
        accepts: [string]
        format: uuid
        required: true
    responses:
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '200':
        text/html:
          gives: [string]
  GET /api/v1/submissions/{id}/source:
    id: get_source
    authentication: bearer
    parameters:
      path id:
        accepts: [string]
        format: uuid
        required: true
    responses:
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '200':
        application/octet-stream:
          gives: [string]
  POST /api/v1/submissions/{id}/regrade:
    id: regrade_submission
    authentication: bearer
    parameters:
      path id:
        accepts: [string]
        format: uuid
        required: true
    responses:
      '202':
        application/json:
          gives: [object]
          fields:
            id:
              gives: [string]
              format: uuid
              always: true
            assignment:
              gives: [string]
              always: true
            exercise:
              gives: [string]
              always: true
            student:
              gives: [string]
              always: true
            attempt:
              gives: [integer]
              always: true
            submitted_at:
              gives: [string]
              format: date-time
              always: true
            filename:
              gives: [string]
              always: true
            status:
              gives: [string]
              values: ['"graded"', '"held"', '"queued"', '"running"']
              always: true
            round:
              gives: [integer]
              always: true
            score:
              gives: ['null', number]
              always: true
            max_score:
              gives: ['null', number]
              always: true
            fault:
              gives: [string]
              always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  GET /api/v1/gradebook:
    id: get_gradebook
    authentication: bearer
    parameters:
      query assignment:
        accepts: ['null', string]
        maxLength: 100
        pattern: ^[-a-zA-Z0-9_]+$
    responses:
      '200':
        application/json:
          gives: [array]
          items:
            gives: [object]
            fields:
              student:
                gives: [string]
                always: true
              name:
                gives: [string]
                always: true
              email:
                gives: [string]
                always: true
              assignments:
                gives: [object]
                items:
                  gives: [object]
                  fields:
                    score:
                      gives: ['null', number]
                      always: true
                    max_score:
                      gives: ['null', number]
                      always: true
                    correct:
                      gives: [boolean]
                      always: true
                    submission:
                      gives: ['null', string]
                      format: uuid
                      always: true
                    submitted_at:
                      gives: ['null', string]
                      format: date-time
                      always: true
                    attempts:
                      gives: [integer]
                      always: true
                    pending:
                      gives: [integer]
                      always: true
                always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  GET /api/v1/gradebook.csv:
    id: get_gradebook_csv
    authentication: bearer
    parameters:
      query assignment:
        accepts: ['null', string]
        maxLength: 100
        pattern: ^[-a-zA-Z0-9_]+$
    responses:
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '200':
        text/csv:
          gives: [string]
  GET /api/v1/tokens:
    id: list_tokens
    authentication: bearer
    parameters: {}
    responses:
      '200':
        application/json:
          gives: [array]
          items:
            gives: [object]
            fields:
              id:
                gives: [integer]
                always: true
              username:
                gives: [string]
                always: true
              role:
                gives: [string]
                always: true
              label:
                gives: [string]
                always: true
              created_at:
                gives: [string]
                format: date-time
                always: true
              revoked_at:
                gives: ['null', string]
                format: date-time
                always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  POST /api/v1/tokens:
    id: create_token
    authentication: bearer
    parameters: {}
    body:
      application/json:
        accepts: [object]
        fields:
          username:
            accepts: [string]
            maxLength: 254
            minLength: 1
            pattern: ^[^\x00-\x1f]*$
            required: true
          role:
            accepts: [one of values]
            values: ['"instructor"', '"monitor"', '"platform"', '"student"']
            default: '"student"'
          label:
            accepts: [string]
            maxLength: 200
            pattern: ^[^\x00-\x1f]*$
            default: '""'
      required: true
    responses:
      '201':
        application/json:
          gives: [object]
          fields:
            id:
              gives: [integer]
              always: true
            username:
              gives: [string]
              always: true
            role:
              gives: [string]
              always: true
            label:
              gives: [string]
              always: true
            created_at:
              gives: [string]
              format: date-time
              always: true
            revoked_at:
              gives: ['null', string]
              format: date-time
              always: true
            token:
              gives: [string]
              always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  DELETE /api/v1/tokens/{id}:
    id: revoke_token
    authentication: bearer
    parameters:
      path id:
        accepts: [integer]
        exclusiveMaximum: 2147483648
        minimum: 0
        required: true
    responses:
      '204': {}
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  GET /api/v1/webhooks:
    id: list_webhooks
    authentication: bearer
    parameters: {}
    responses:
      '200':
        application/json:
          gives: [array]
          items:
            gives: [object]
            fields:
              id:
                gives: [integer]
                always: true
              url:
                gives: [string]
                always: true
              active:
                gives: [boolean]
                always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  POST /api/v1/webhooks:
    id: create_webhook
    authentication: bearer
    parameters: {}
    body:
      application/json:
        accepts: [object]
        fields:
          url:
            accepts: [string]
            maxLength: 2000
            pattern: ^[^\x00-\x1f]*$
            required: true
      required: true
    responses:
      '201':
        application/json:
          gives: [object]
          fields:
            id:
              gives: [integer]
              always: true
            url:
              gives: [string]
              always: true
            active:
              gives: [boolean]
              always: true
            secret:
              gives: [string]
              always: true
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
  DELETE /api/v1/webhooks/{id}:
    id: delete_webhook
    authentication: bearer
    parameters:
      path id:
        accepts: [integer]
        exclusiveMaximum: 2147483648
        minimum: 0
        required: true
    responses:
      '204': {}
      '422':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '429':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '400':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '401':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '403':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '404':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '503':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '409':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
      '413':
        application/json:
          gives: [object]
          fields:
            code:
              gives: [string]
              always: true
            message:
              gives: [string]
              always: true
health:
  gives: [object]
  fields:
    status:
      gives: [string]
      always: true
    workers:
      gives: [object]
      fields:
        modelled:
          gives: [number]
          always: true
        measured:
          gives: [number]
          always: true
      always: true
metrics: [warpgrade_failed_jobs, warpgrade_grading_seconds_count basis, warpgrade_grading_seconds_sum
    basis, warpgrade_jobs queue, warpgrade_oldest_job_seconds queue, warpgrade_submissions status, warpgrade_workers
    basis, warpgrade_workers_aside basis]
webhook:
  gives: [object]
  fields:
    format:
      gives: [number]
      always: true
    type:
      gives: [string]
      always: true
    timestamp:
      gives: [string]
      always: true
    data:
      gives: [object]
      fields:
        id:
          gives: [string]
          always: true
        assignment:
          gives: [string]
          always: true
        exercise:
          gives: [string]
          always: true
        student:
          gives: [string]
          always: true
        attempt:
          gives: [number]
          always: true
        round:
          gives: [number]
          always: true
        submitted_at:
          gives: [string]
          always: true
        status:
          gives: [string]
          always: true
        score:
          gives: [number]
          always: true
        max_score:
          gives: [number]
          always: true
      always: true
